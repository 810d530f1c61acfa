"""The optimiser, against Optax's."""

import numpy as np
import optax

from narrows.adam import Adam


def test_it_takes_the_steps_that_optax_takes():
    rng = np.random.default_rng(0)
    shapes = [(3, 2), (4,), (1, 5)]
    weights = [rng.standard_normal(shape, np.float32) for shape in shapes]
    expected = [array.copy() for array in weights]
    mine = Adam(weights)
    theirs = optax.adam(0.01, b2=0.99)
    state = theirs.init(expected)
    for _ in range(8):
        gradients = [rng.standard_normal(shape, np.float32) for shape in shapes]
        gradients[1][0] = 0
        mine.step(gradients, 0.01)
        updates, state = theirs.update(gradients, state)
        expected = optax.apply_updates(expected, updates)
    for found, wanted in zip(weights, expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-6)
