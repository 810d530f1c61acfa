"""What only maps from format 1 files need, in order to give the answers that they gave."""

import numpy as np
from numpy.typing import NDArray

from narrows.mapping._points import Points
from narrows.mapping.features import FeatureExtractor


def plain_readouts(extractor: FeatureExtractor, points: Points, n_jobs: int | None) -> NDArray:
    """What `encode` gave unless the metric was "balanced": equation 4, for the values alone."""
    out = np.full((len(points), *extractor.bases[0].centre.shape), np.nan)
    spans = points.spans.take(points.usable)
    found = extractor.each(lambda batch: next(extractor.readouts(batch)), spans, n_jobs, "Placing")
    if len(points.usable):
        out[points.usable] = np.concatenate(list(found), axis=1).swapaxes(0, 1)
    return out.reshape(len(points), -1)
