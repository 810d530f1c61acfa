"""The measures of folded light curves, whose steps are phases and not times."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from narrows.mapping.measures._measure import NEGLIGIBLE, THEIRS, Column, Measure
from narrows.mapping.measures._measurements import Measurements


def of_stars(of: Measurements) -> Iterator[Column]:
    def column(name: str, values: NDArray, more: str, less: str = "", **fields: Any) -> Column:
        words = {"more": more, "less": less or more}
        return Measure(name, words, topic=name.partition("/")[0], **fields), values

    if "period" not in of.arrays:
        return
    arrays = {name: array[:, 0] for name, array in of.arrays.items()}
    days = f"of {{ours}} days {THEIRS}"
    yield column("period/0", arrays["period"], f"period {days}", weight=1.6, floor=NEGLIGIBLE)
    yield column("timescale/0", arrays["timescale"], f"wanders on a timescale {days}", floor=1e-3)
    yield column("periodic/0", arrays["periodic"], "has a period", "has no period", floor=0.2)
    amplitude = f"amplitude of {{ours}} mag {THEIRS}"
    yield column("amplitude/0", arrays["amplitude"], amplitude, weight=1.2, floor=1e-3)
    # The asymmetry is how far the median lies from the bright end of the range, less a half.
    depth = f"median {{ours}} of the way from bright to faint {THEIRS}"
    shares = arrays["asymmetry"] + 0.5
    yield column("asymmetry/0", shares, depth, percent=True, floor=0.15, ceiling=0.15, weight=0.7)
    rise = f"brightens for {{ours}} of its cycle {THEIRS}"
    yield column("rise/0", arrays["rise"], rise, percent=True, floor=0.1, ceiling=0.1, weight=1.2)
    for at, (bluer, redder) in enumerate(pairwise(of.plan.bands or ())):
        color = f"({bluer} - {redder} {{ours}} mag, {{who}} {{theirs}})"
        values = arrays["color"][:, at]
        words = f"redder {color}", f"bluer {color}"
        yield column(f"color/0/{at}", values, *words, floor=0.15, ceiling=0.15, weight=0.7)
