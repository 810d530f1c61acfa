"""The choice of how a network is fitted: not at all, in part, or whole."""

from enum import Enum, auto
from typing import NamedTuple, Self

from narrows.data import InputError, Schema
from narrows.forecasting import network
from narrows.forecasting._settings import Settings

# The values that it takes for adapting the pretrained network to pay.
_FEWEST_ADAPTED = 500
# The values that it takes to train the poster's network, or a decoder that an option asks for.
_FEWEST_TRAINED = 80
_SIZES = ("hidden_size", "latent_size", "decoder_size", "window")


class Method(Enum):
    """What a fit does with the network."""

    #: The pretrained network is used as it is.
    PRETRAINED = auto()
    #: Its decoder is adapted, in NumPy.
    ADAPTED = auto()
    #: Its cell and its decoder are both trained further, in JAX.
    FINE_TUNED = auto()
    #: A network is trained from random weights, in JAX.
    FROM_NOTHING = auto()
    #: There is no network, and series get exponential smoothing.
    SIMPLE = auto()


class Architecture(NamedTuple):
    """A network's sizes and its β, under the names of the estimator's arguments."""

    hidden_size: int
    latent_size: int
    decoder_size: int
    window: int
    beta: float

    def overridden_by(self, settings: Settings) -> Self:
        """These defaults, with whatever the user gave in their place."""
        sizes = {name: int(getattr(settings, name) or getattr(self, name)) for name in _SIZES}
        beta = self.beta if settings.beta is None else float(settings.beta)
        return type(self)(**sizes, beta=beta)


def choose_method(settings: Settings, values: int) -> Method:
    """The method for data of so many `values`. Every option takes effect, or is refused."""
    for_network = _network_options(settings)
    for_cell = _cell_options(settings)
    for_decoder = _decoder_options(settings)
    if not settings.max_steps:
        if not settings.lags:
            raise InputError(
                "max_steps=0 asks for a pretrained network, and paper(), like any model with "
                "lags=False, has none. Let it train, or use the default forecaster."
            )
        if asked := for_network + for_cell + for_decoder:
            raise InputError(
                f"max_steps=0 forecasts with the pretrained network as it is, and {asked[0]}= "
                "takes effect only by training. Leave it at its default, or let it train."
            )
        return Method.PRETRAINED
    if not settings.lags and values < _FEWEST_TRAINED:
        return Method.SIMPLE
    if for_network:
        return Method.FROM_NOTHING
    if for_cell:
        return Method.FINE_TUNED
    if for_decoder:
        if values < _FEWEST_TRAINED:
            check_needs_no_training(settings)
        return Method.ADAPTED
    if values < _FEWEST_ADAPTED:
        return Method.PRETRAINED
    return Method.ADAPTED


def check_needs_no_training(settings: Settings, schema: Schema | None = None) -> None:
    """For data that are too few to train on: refuse any option that would have no effect.

    With `lags` off, only the network reads the covariates of the `schema`.
    """
    if settings.lags:
        asked = _network_options(settings) + _cell_options(settings) + _decoder_options(settings)
    else:
        asked = _poster_options(settings, schema or Schema()) + _cell_options(settings)
    if asked:
        raise InputError(
            f"{asked[0]}= takes effect only by training a network, and these series are too short "
            "for that. Leave it at its default, or give more data."
        )


def _network_options(settings: Settings) -> list[str]:
    """The options given that ask for another network than the pretrained one."""
    pretrained = network.pretrained().settings
    asked = {"lags": not settings.lags, "output": settings.output != "quantiles"}
    asked |= {name: getattr(settings, name) not in (None, pretrained[name]) for name in _SIZES}
    return [name for name, given in asked.items() if given]


def _poster_options(settings: Settings, schema: Schema) -> list[str]:
    """The options given that act on the poster's network, beyond those of its presets."""
    # `lags=False` alone calibrates by default, and `paper()` only when asked to.
    is_paper = settings.output == "gaussian" and settings.max_lead == 1
    asked = {name: getattr(settings, name) for name in (*_SIZES, "joint")}
    asked["max_lead"] = settings.max_lead not in (None, 1)
    asked["calibrate"] = is_paper and settings.calibrate
    asked |= {name: getattr(schema, name) for name in ("future_cols", "past_cols", "static_cols")}
    return [name for name, given in asked.items() if given]


def _cell_options(settings: Settings) -> list[str]:
    """The options given that act on the training of the cell."""
    asked = {"beta": settings.beta is not None, "latent_noise": not settings.latent_noise}
    return [name for name, given in asked.items() if given]


def _decoder_options(settings: Settings) -> list[str]:
    """The options given that act on the training of the decoder."""
    asked = {"joint": settings.joint, "max_lead": settings.max_lead is not None}
    return [name for name, given in asked.items() if given]
