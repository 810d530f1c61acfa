"""Train the forecaster's network on synthetic series: `python -m pretraining`.

With several --beta, one network is trained for each, on the same examples.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from narrows.forecasting import network
from narrows.forecasting.candidates import column_names
from narrows.forecasting.training import Examples
from pretraining.examples import BATCH, batch

SIZES = {"hidden_size": 48, "latent_size": 16, "decoder_size": 256, "window": 12}
BETA, BATCHES, STEPS = 1e-4, 5_500, 36_000
_WINDOWS, _RATE, _WARM_UP, _DECAY = 96, 2e-3, 200, 0.08
# The last steps' losses are reported. Each example is met about twice, so they hardly flatter.
_REPORTED = 500


def examples(count: int, seed: int) -> Examples:
    """`count` batches, their inputs in half precision."""
    draw, found = partial(batch, window=SIZES["window"]), None
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for i, part in enumerate(pool.map(draw, [(seed, i) for i in range(count)], chunksize=8)):
            part = part._replace(x=part.x.astype(np.float16), side=part.side.astype(np.float16))
            found = found or Examples(
                *(np.empty((count * BATCH, *a.shape[1:]), a.dtype) for a in part)
            )
            for whole, piece in zip(found, part, strict=True):
                whole[i * BATCH : (i + 1) * BATCH] = piece
    return found


def train(pool: Examples, beta: float, steps: int, seed: int) -> network.Pretrained:
    from narrows.forecasting.training import trainer

    rng, (hidden, latent, width, _) = np.random.default_rng(seed), SIZES.values()
    layers = {"hidden": hidden, "latent": latent, "width": width}
    sizes = network.Sizes.of(column_names(), 1, **layers, gaussian=False, hurdle=True, copula=True)
    descent, losses = trainer(network.initial(sizes, rng), sizes, beta, _DECAY, noisy=True), []
    for step in range(steps):
        rate = _RATE * min((step + 1) / _WARM_UP, 1) * (1 - step / steps)
        found = descent.step(pool.take(rng.integers(len(pool.x), size=_WINDOWS)), rate, rng)
        losses = [*losses[1 - _REPORTED :], found]
    loss, nats = np.mean(losses, axis=0)
    print(f"beta {beta:g}: loss {loss:.4f}, {nats / np.log(2):.3f} bits a patch", flush=True)
    return network.Pretrained(descent.weights, column_names(), SIZES | {"beta": beta})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beta", type=float, nargs="+", default=[BETA])
    parser.add_argument("--batches", type=int, default=BATCHES)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--folder", type=Path, help="write BETA.safetensors here, not in the package"
    )
    args, start = parser.parse_args(), time.perf_counter()
    pool = examples(args.batches, args.seed)
    for beta in args.beta:
        found = train(pool, beta, args.steps, args.seed)
        found.save(*[args.folder / f"{beta:g}.safetensors"] if args.folder else [])
        print(f"{time.perf_counter() - start:.0f} s so far", flush=True)


if __name__ == "__main__":
    main()
