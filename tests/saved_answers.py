"""How the answers of saved models are kept, for the files of every format."""

import warnings

import numpy as np

import narrows


def as_arrays(ask, *args, **options):
    """The results of `ask`, by method, as arrays named `method` or `method.column`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", narrows.NarrowsWarning)
        found = ask(*args, **options)
    arrays = {key: value for key, value in found.items() if isinstance(value, np.ndarray)}
    for key in found.keys() - arrays:
        for column, values in found[key].items():
            if values.dtype.kind == "f":
                arrays[f"{key}.{column}"] = values.to_numpy(float)
            else:
                arrays[f"{key}.{column}"] = np.array([str(value) for value in values])
    return arrays
