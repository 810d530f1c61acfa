"""The measures of one channel, with their words and how much each tells."""

import calendar
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.measures._measure import (
    BOTH,
    NEGLIGIBLE,
    THEIRS,
    Column,
    Measure,
    positive_median,
)
from narrows.mapping.measures._measurements import Measurements
from narrows.mapping.measures._names import band_names, bin_names, cycle_words
from narrows.mapping.measures._plan import Plan
from narrows.mapping.measures._trend import log_growth

# A day is closed if it is idle this much more of the time than the busiest weekday.
_CLOSED = 0.8
_WEEKEND = slice(5, 7)


class Channel:
    """The measures of one channel."""

    def __init__(
        self, of: Measurements, plan: Plan, channel: int, amplitude: float, variation: float
    ) -> None:
        self.plan = plan
        self.channel = channel
        self.arrays = {n: a[:, channel] for n, a in of.arrays.items() if n != "correlation"}
        self.amplitude = amplitude
        self.is_amount = plan.amounts[channel]
        level = self.arrays["level"]
        # A standard deviation as it is shown: as a share of the level, or in the values' units.
        self.deviation = self.arrays["amplitude"]
        self.usual_deviation = amplitude
        if self.is_amount:
            self.deviation = self.deviation / np.where(level > 0, level, np.nan)
            self.usual_deviation = variation

    def columns(self) -> Iterator[Column]:
        yield from self._sizes()
        families: dict[str, Callable[[], Iterator[Column]]] = {
            "zeros": self._faults,
            "trend": self._trend,
            "rising": self._moves,
            "closed": self._closed_days,
            "part": self._profiles,
            "share": self._cycles,
        }
        for needed, family in families.items():
            if needed in self.arrays:
                yield from family()

    def _column(
        self, name: str, values: NDArray, words: dict[str, str], covers: str = "", **fields: Any
    ) -> Column:
        """Names and topics get the channel's number, and words its name if there are several."""

        def own(name: str) -> str:
            kind, slash, rest = name.partition("/")
            return f"{kind}/{self.channel}{slash}{rest}"

        fields = {"topic": name.partition("/")[0]} | fields
        fields |= {key: own(fields[key]) for key in ("topic", "support", "line") if key in fields}
        words = {case: self.plan.prefix(self.channel) + text for case, text in words.items()}
        return Measure(own(name), words, covers=[*map(own, covers.split())], **fields), values

    def _sizes(self) -> Iterator[Column]:
        tiny = NEGLIGIBLE * self.amplitude
        words = {"more": f"higher level {BOTH}", "less": f"lower level {BOTH}"}
        floor = tiny if self.is_amount else self.amplitude
        level = self.arrays["level"]
        yield self._column("level", level, words, weight=0.75, floor=floor, ceiling=self.amplitude)
        words = dict.fromkeys(["more", "less"], f"{{ratio}} times the amplitude {BOTH}")
        weight = 0.5 if self.is_amount else 0.62
        yield self._column("amplitude", self.arrays["amplitude"], words, weight=weight, floor=tiny)
        if self.is_amount:
            varies = f"varies by {{ours}} of its level {THEIRS}"
            words = {"more": varies, "less": varies, "faint": f"flat: {varies}"}
            covers = "amplitude share day week year repeat part"
            fields = {"weight": 0.66, "percent": True, "floor": NEGLIGIBLE, "topic": "amplitude"}
            yield self._column("variation", self.deviation, words, covers, **fields)

    def _faults(self) -> Iterator[Column]:
        arrays, plan = self.arrays, self.plan
        words = dict.fromkeys(["more", "less"], f"{{ours}} of values are missing {THEIRS}")
        yield self._column(
            "missing", arrays["missing"], words, lesser=0.5, floor=0.03, percent=True
        )
        words = dict.fromkeys(["more", "less"], f"zero {{ours}} of the time {THEIRS}")
        covers = "stuck dips amplitude share moves swing"
        yield self._column(
            "zeros", arrays["zeros"], words, covers, lesser=0.7, floor=0.02, percent=True
        )
        words = {"more": f"unchanged for {{ours}} {plan.unit} on end {THEIRS}"}
        brief = plan.step * max(3, 0.01 * plan.length)
        stuck = plan.step * arrays["stuck"]
        yield self._column("stuck", stuck, words, "swing", weight=0.9, floor=brief)
        for kind in ("spikes", "dips"):
            words = {"more": f"{kind} of {{ours}} times its normal range {THEIRS}"}
            covers = "amplitude share moves part swing"
            yield self._column(kind, arrays[kind], words, covers, weight=1.3, floor=0.8, least=1.5)
        if self.is_amount:
            words = {"more": f"level shifts by {{ours}} of its mean {THEIRS}"}
            swing = arrays["swing"] * self.deviation
            fields: dict[str, Any] = {"weight": 0.4, "floor": 0.25, "percent": True}
            yield self._column("swing", swing, words, "amplitude share moves part week", **fields)

    def _trend(self) -> Iterator[Column]:
        arrays, plan = self.arrays, self.plan
        up, down = ("grows", "shrinks") if self.is_amount else ("rises", "falls")
        words = {
            "positive": f"{up} {{size}} {plan.trend_span} {THEIRS}",
            "negative": f"{down} {{size}} {plan.trend_span} {THEIRS}",
            "faint": f"little trend ({{ours}} {plan.trend_span}, {{who}} {{theirs}})",
        }
        rise = arrays["trend"] * self.deviation
        spans = arrays["steps"] / plan.trend_steps
        trend = np.expm1(log_growth(rise) / spans) if self.is_amount else rise / spans
        covers = "part year amplitude share moves rising swing"
        floor = 0.3 * self.usual_deviation * plan.trend_steps / plan.length
        fields: dict[str, Any] = {"weight": 1.45, "lesser": 0.8, "percent": self.is_amount}
        yield self._column("steady", trend * arrays["steady"], {}, floor=floor)
        yield self._column("trend", trend, words, covers, floor=floor, support="steady", **fields)

    def _moves(self) -> Iterator[Column]:
        arrays = self.arrays
        both = "from step to step (autocorrelation {ours}, {who} {theirs})"
        words = {"more": f"smoother {both}", "less": f"rougher {both}"}
        yield self._column(
            "smoothness",
            arrays["smoothness"],
            words,
            weight=0.4,
            floor=0.3,
            ceiling=0.3,
            topic="moves",
        )
        words = dict.fromkeys(["more", "less"], f"{{ours}} of its changes are rises {THEIRS}")
        yield self._column(
            "rising", arrays["rising"], words, weight=0.5, floor=0.1, ceiling=0.1, percent=True
        )

    def _closed_days(self) -> Iterator[Column]:
        if not self.is_amount:
            return
        closed = self.arrays["closed"]
        days = {f"on {day}s": closed[:, at] for at, day in enumerate(calendar.day_name)}
        covers = "week zeros missing stuck dips amplitude share cycle moves rising part swing"
        for at, (when, values) in enumerate(
            [*days.items(), ("at weekends", closed[:, _WEEKEND].min(1))]
        ):
            yield self._column(
                f"closed/{at}", values, {"more": f"closed {when}"}, covers, least=_CLOSED,
                weight=1.5 if at < len(days) else 1.6, floor=0.05, percent=True,
            )  # fmt: skip

    def _profiles(self) -> Iterator[Column]:
        of_part = 0.5 if self.plan.seasons else 0.65
        for kind in ("day", "week", "year", "repeat", "part"):
            if kind not in self.arrays:
                continue
            profile = self.arrays[kind]
            names = bin_names(kind, self.plan)
            bins = [(when, profile[:, at], 1.0) for at, when in enumerate(names)]
            if kind == "week":
                bins.append(("at weekends", profile[:, _WEEKEND].mean(axis=1), 1.2))
            for at, (when, z, weight) in enumerate(bins):
                words = {
                    "positive": f"{{size}} above its mean {when} {THEIRS}",
                    "negative": f"{{size}} below its mean {when} {THEIRS}",
                }
                yield self._column(f"{kind} shape/{at}", z, {}, floor=1)
                yield self._column(
                    f"{kind}/{at}", z * self.deviation, words,
                    "" if kind == "part" else "part share", support=f"{kind} shape/{at}",
                    weight=weight * (of_part if kind == "part" else 1), percent=self.is_amount,
                    floor=0.2 * self.usual_deviation, lesser=0.45,
                )  # fmt: skip

    def _cycles(self) -> Iterator[Column]:
        arrays, plan = self.arrays, self.plan
        noun, unit = cycle_words(plan)
        cycle = plan.shown(arrays["cycle"].astype(float))
        words = dict.fromkeys(["more", "less"], f"main {noun} of {{ours}}{unit} {THEIRS}")
        span = 0.1 * positive_median(cycle)
        covers = "share part moves day week year repeat"
        yield self._column("cycle", cycle, words, covers, weight=0.95, floor=span, ceiling=span)
        # Amounts come in all sizes, which their amplitudes mostly follow.
        weight = 0.5 if self.is_amount else 0.7
        for at, band in enumerate(band_names(plan)):
            share = arrays["share"][:, at].astype(float)
            words = {"more": f"{{ours}} of its variance at {band} {THEIRS}"}
            yield self._column(
                f"share/{at}", share, words, "moves", weight=0.5, floor=0.02, percent=True
            )
            words = dict.fromkeys(
                ["more", "less"], f"{{ratio}} times the amplitude at {band} {BOTH}"
            )
            line = "{line} Hz" if unit == " Hz" else f"a {noun} of {{line}}{unit}"
            words["line"] = f"{{ratio}} times the amplitude at {line} ({band}: {BOTH[1:]}"
            yield self._column(f"line/{at}", plan.shown(arrays["line"][:, at].astype(float)), {})
            yield self._column(
                f"band/{at}", np.sqrt(share) * arrays["amplitude"], words, "amplitude moves",
                weight=weight, lesser=0.7, floor=NEGLIGIBLE * self.amplitude, topic="share",
                support=f"share/{at}", line=f"line/{at}",
            )  # fmt: skip
