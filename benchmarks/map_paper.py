"""Figure 2 of Gianniotis et al. (2015), and equation 6 against equation 5.

    python benchmarks/map_paper.py

The figure is written to benchmarks/out/map-paper.png.
"""

import numpy as np
import pandas as pd
from common import OUT, report
from map_protocol import SEEDS, Collection, load
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from narrows import SeriesMap

OBJECTIVES = {
    "eq. 6": {},
    "eq. 5, whitened": {"objective": "l2"},
    "eq. 5, raw": {"objective": "l2", "metric": "raw"},
}
COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7"]


def collections() -> dict[str, Collection]:
    grs = load("grs1915")
    chosen = np.isin(grs.labels, ["beta", "kappa"])
    regimes = Collection(grs.panel.take(chosen), grs.labels[chosen])
    return {"NARMA": load("narma"), "Cauchy": load("cauchy"), "GRS 1915+105": regimes}


def maps(data: Collection, seed: int) -> dict[str, np.ndarray]:
    """Every series' place. t-SNE cannot place new series, so it sees both halves."""
    first = data.panel.take(data.halves(seed)[0])
    places = {
        name: SeriesMap.paper(random_state=seed, **options).fit(first).transform(data.panel)
        for name, options in OBJECTIVES.items()
    }
    tsne = TSNE(perplexity=min(30, len(data.labels) // 4), random_state=seed)
    return places | {"t-SNE of raw signals": tsne.fit_transform(np.array(data.arrays()))}


def draw(ax, title: str, data: Collection, z: np.ndarray) -> None:
    for label, color in zip(np.unique(data.labels), COLORS, strict=False):
        first, second = (half[data.labels[half] == label] for half in data.halves(0))
        ax.scatter(*z[first].T, s=14, color=color, label=label, lw=0, alpha=0.8)
        ax.scatter(*z[second].T, s=18, marker="^", facecolor="none", edgecolor=color, lw=0.7)
    ax.set(title=title, xticks=[], yticks=[])


def main() -> None:
    figure = Figure(figsize=(11, 7), layout="constrained")
    rows = {}
    for (name, data), axes in zip(collections().items(), figure.subplots(2, 3).T, strict=True):
        runs = []
        for seed in SEEDS:
            places = maps(data, seed)
            (first, second) = data.halves(seed)
            runs.append({k: data.accuracy(seed, z[first], z[second]) for k, z in places.items()})
            if not seed:
                draw(axes[0], f"{name}: SeriesMap.paper()", data, places["eq. 6"])
                draw(axes[1], f"{name}: t-SNE of raw signals", data, places["t-SNE of raw signals"])
                axes[0].legend(fontsize=8, loc="best", framealpha=0.5)
        rows[name] = pd.DataFrame(runs).mean()
    figure.supxlabel("● fitted     △ held out (t-SNE saw both)", fontsize=10)
    figure.savefig(OUT / "map-paper.png", dpi=100)
    report("map_paper", pd.DataFrame(rows).T.round(3).rename_axis("set"))


if __name__ == "__main__":
    main()
