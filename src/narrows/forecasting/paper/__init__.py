"""The model of Xu and Fekri's poster: `Forecaster.paper()`, and any model with `lags=False`.

From a series to the loss:

1. `_scaling.py` turns values into x_t.
2. `_features.py` cuts windows of x_t, and gives the target y_t, which is the next value.
3. `network.recur` draws z_t and moves h_t; `network.decode` gives μ_dec and σ_dec.
4. `training/_objective.py` adds the decoder's loss and β · KL.
5. `_training.py` draws the windows and descends, with the sizes that `_fitting.py` chooses.

`docs/papers.md` names the function for each equation, and lists the departures.
"""

from narrows.forecasting.paper._builder import PaperBuilder
from narrows.forecasting.paper._fitting import fit

__all__ = ["PaperBuilder", "fit"]
