"""The series that are most worth labelling next."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.compute import serial_blas
from narrows.mapping.analysis import Smoother, representatives
from narrows.mapping.fitted._examples import distinct, features_of
from narrows.mapping.fitted._labels import LabelSpreader
from narrows.mapping.linalg import content_order, evenly
from narrows.mapping.model import MapModel
from narrows.mapping.points import PointIndex
from narrows.options import check, whole

# Suggestions are chosen among this many points, since that takes memory as their square.
_CANDIDATES = 3_000
_MOST_SUGGESTIONS = 1_000
# Smoothing this often draws each group tight, so that a loose one does not take all the labels.
_SMOOTHINGS = 2


def suggest(
    model: MapModel, points: PointIndex, matches: NDArray, spreader: LabelSpreader | None, n: int
) -> pd.Index:
    """The ids of up to `n` of `points`, whose rows among the fitted ones are `matches`.

    Each stands for many like it. Given a `spreader`, a series counts as much as its label is in
    doubt, and one that has a label is not named.
    """
    check("n", n, whole(1, _MOST_SUGGESTIONS))
    rows = points.usable
    if spreader is not None:
        rows = rows[spreader.own_labels(points.ids, matches, spreader.given)[rows] < 0]
    if not len(rows):
        return points.ids[:0]
    with serial_blas():
        projected = model.project(points.encodings[rows])
        unlike = distinct(projected, np.full(len(rows), -1))
        some = unlike[evenly(content_order(projected[unlike]), _CANDIDATES)]
        rows = rows[some]
        features = features_of(model, points.encodings[rows], points.shapes[rows])
        doubt = np.ones(len(rows))
        labelled = features.projected[:0]
        if spreader is not None:
            doubt -= np.nan_to_num(spreader.predict(features)[1])
            labelled = spreader.labelled
        every = np.vstack([features.projected, labelled])
        for _ in range(_SMOOTHINGS):
            every = Smoother.fit(every)(every)
        smooth, labelled = np.split(every, [len(rows)])
        # Labels go by id, so the windows of a recording are one candidate.
        owners, ids = pd.factorize(points.ids[rows])
        means = pd.DataFrame(np.c_[doubt, smooth]).groupby(owners).mean().to_numpy()
        return ids[representatives(means[:, 1:], n, means[:, 0], labelled)]
