"""The weights that come with the package. `python -m pretraining` makes them."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.numpy

from narrows.forecasting.network._columns import Columns
from narrows.forecasting.network._weights import Weights

PATH = Path(__file__).with_name("pretrained.safetensors")


class Pretrained(NamedTuple):
    """A network, the features that it reads, and the estimator's arguments that describe it."""

    weights: Weights
    columns: Columns
    settings: dict[str, Any]

    def save(self, path: Path = PATH) -> None:
        header = json.dumps({"columns": self.columns._asdict(), "settings": self.settings})
        safetensors.numpy.save_file(self.weights, path, {"narrows": header})


@cache
def pretrained() -> Pretrained:
    with safetensors.safe_open(PATH, framework="numpy") as file:
        header = json.loads(file.metadata()["narrows"])
        weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    return Pretrained(weights, Columns(**header["columns"]), header["settings"])
