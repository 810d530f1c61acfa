"""Train the forecaster's network on synthetic series: `python -m pretraining`.

With several --beta, one network is trained for each, on the same examples.
"""

import argparse
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from narrows.forecasting import network
from narrows.forecasting.candidates import column_names
from narrows.forecasting.training import Examples, trainer
from pretraining.examples import BATCH, batch

SIZES = {"hidden_size": 48, "latent_size": 16, "decoder_size": 256, "window": 12}
BETA = 1e-4
BATCHES = 7_000
STEPS = 60_000
# The origins of a step.
_WINDOWS = 96
# The highest learning rate, the steps that it takes to reach that, and AdamW's decay.
_RATE = 2e-3
_WARM_UP = 200
_DECAY = 0.08
# The last steps' losses are reported. Each example is met about three times.
_REPORTED = 500


def examples(count: int, seed: int) -> Examples:
    """`count` batches, their inputs in half precision."""
    draw = partial(batch, window=SIZES["window"])
    found = None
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
    rng = np.random.default_rng(seed)
    sizes = network.Sizes.of(
        column_names(),
        members=1,
        hidden=SIZES["hidden_size"],
        latent=SIZES["latent_size"],
        width=SIZES["decoder_size"],
        gaussian=False,
        hurdle=True,
        copula=True,
        reversion=True,
        expands=True,
    )
    descent = trainer(network.initial(sizes, rng), sizes, beta, _DECAY, noisy=True)
    losses: deque = deque(maxlen=_REPORTED)
    for step in range(steps):
        rate = _RATE * min((step + 1) / _WARM_UP, 1) * (1 - step / steps)
        losses.append(descent.step(pool.take(rng.integers(len(pool.x), size=_WINDOWS)), rate, rng))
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
    args = parser.parse_args()
    if args.folder:
        args.folder.mkdir(parents=True, exist_ok=True)
    start = time.perf_counter()
    pool = examples(args.batches, args.seed)
    for beta in args.beta:
        found = train(pool, beta, args.steps, args.seed)
        found.save(*[args.folder / f"{beta:g}.safetensors"] if args.folder else [])
        print(f"{time.perf_counter() - start:.0f} s so far", flush=True)


if __name__ == "__main__":
    main()
