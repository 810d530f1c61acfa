"""Makes the forecaster's pretrained weights, from synthetic series alone. It is not installed."""
