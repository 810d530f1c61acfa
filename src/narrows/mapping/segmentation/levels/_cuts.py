"""The changes of level, slope and variance in all the channels of one recording."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.segmentation.levels._channel import Channel
from narrows.mapping.segmentation.levels._contrast import Contrast
from narrows.mapping.segmentation.levels._likelihood import SHORTEST, split_costs
from narrows.mapping.segmentation.levels._proposals import propose
from narrows.mapping.segmentation.levels._track import Track, threes

# A cut needs a gain of twice the log of the places where it could have been, and this much more.
_MARGIN = 9.0
# A channel adds to a cut's gain what it has above this, which chance seldom gives.
_BY_CHANCE = 4.0
# The most rounds of offering cuts that no single channel proposed.
_SHARED_ROUNDS = 3
# The rounds of moving a bend to where its two lines meet.
_BEND_ROUNDS = 3
# A cut has come round again if there is one like it within this share of a season's length.
_SAME_PHASE = 0.02


class LevelSearch:
    """`bounds` holds 0, the cuts and the length. Evidence of 1 just suffices by default."""

    def __init__(self, values: NDArray, calendar: Sequence[int], sensitivity: float) -> None:
        """Search `values` (steps, channels), in which the `calendar` suggests seasons."""
        self.calendar = calendar
        self.sensitivity = sensitivity
        self.length = len(values)
        self.needed = 2 * np.log(values.size) + _MARGIN
        self.tracks, cuts = propose(values, calendar, self.needed / sensitivity)
        self.contrasts = cache(self._contrasts)
        self.bounds = self._confirmed(cuts, {})
        if values.shape[1] > 1 and min(track.width for track in self.tracks) > 1:
            self._add_shared_cuts()
        # Where the size of the noise changes, its kind may too, and mislead the other cuts.
        loud = [
            three[1]
            for three in threes(self.bounds)
            if max(one.variance_gain - one.mean_gain for one in self.contrasts(*three))
            > self.needed / 2
        ]
        if 0 < len(loud) < len(self.bounds) - 2:
            self.search_between(dict.fromkeys(loud, 0.0))

    @property
    def is_plain(self) -> bool:
        """Whether no channel has a cycle or a pattern, so that only its noise can change."""
        return all(track.width == 1 and track.channel.pattern is None for track in self.tracks)

    def evidence(self, before: int, cut: int, after: int) -> float:
        gains = np.sort([one.gain for one in self.contrasts(before, cut, after)])
        return float(gains[-1] + np.maximum(gains[:-1] - _BY_CHANCE, 0).sum()) / self.needed

    def movements(self) -> list[NDArray]:
        """The channels that have anything left without the changes found, and what that is."""
        found = {three[1]: self.contrasts(*three) for three in threes(self.bounds)}
        movements = []
        for k, track in enumerate(self.tracks):
            if not track.of_variance:
                steps = [cut for cut, at in found.items() if at[k].mean_gain > self.needed]
                movements.append(track.movement(self.bounds, steps))
        return [one for one in movements if one is not None]

    def search_between(self, fixed: dict[int, float]) -> None:
        """Search again between `fixed` cuts, each with its evidence, where the noise may differ."""
        cuts = list(self.bounds)
        if all(track.width == 1 for track in self.tracks):
            needed = self.needed / self.sensitivity
            parts = list(pairwise([0, *sorted(fixed), self.length]))
            cuts = [c for t in self.tracks for part in parts for c in t.search(*part, needed)]
            self.contrasts.cache_clear()
        self.bounds = self._confirmed(cuts, fixed)

    def include(self, fixed: dict[int, float]) -> None:
        """Add the `fixed` cuts, and drop others that do not hold beside them."""
        self.bounds = self._pruned(sorted({*self.bounds, *fixed}), fixed, 1 / self.sensitivity)

    def break_seasons(self, cuts: list[int]) -> None:
        """Let each season that evolves start afresh at `cuts`. A search has to follow."""
        for k, track in enumerate(self.tracks):
            if track.width == 1 and track.channel.pattern is not None:
                calendar = [p for p in self.calendar if p <= max(track.channel.periods)]
                channel = Channel.of(track.channel.values, calendar, breaks=cuts)
                self.tracks[k] = Track(channel, track.number)
                self.tracks[k].noise = track.noise
        self.contrasts.cache_clear()

    def keep(self, count: int, fixed: dict[int, float]) -> None:
        """Add the best cuts, or drop the weakest, until there are `count` or no more fit."""
        while len(self.bounds) - 2 < count:
            offers = [(a, self._best_cut(a, (a + b) // 2, b), b) for a, b in pairwise(self.bounds)]
            offers = [(a, cut, b) for a, cut, b in offers if a < cut < b]
            if not offers:
                break
            best = max(offers, key=lambda offer: self.evidence(*offer))
            self.bounds = sorted([*self.bounds, best[1]])
        self.bounds = self._pruned(self.bounds, fixed, np.inf, count)

    def _contrasts(self, before: int, cut: int, after: int) -> list[Contrast]:
        return [track.contrast(before, cut, after) for track in self.tracks]

    def _add_shared_cuts(self) -> None:
        """Offer the cuts that the blocks of all channels prefer together, while any holds."""
        width = self.tracks[0].width
        tracks = [track for track in self.tracks if track.width == width]
        for _ in range(_SHARED_ROUNDS):
            offers = []
            for first, stop in pairwise(self.bounds):
                costs = sum(split_costs(t.sequence(first, stop), t.models[0]) for t in tracks)
                offers.append(first + width * int(np.argmin(costs)))
            earlier = self.bounds
            self.bounds = self._confirmed([*self.bounds, *offers], {})
            if len(self.bounds) == len(earlier):
                break

    def _confirmed(self, cuts: list[int], fixed: dict[int, float]) -> list[int]:
        """The bounds that hold between their neighbours, each at its best step."""
        least = 1 / self.sensitivity
        bounds = self._pruned(sorted({0, *cuts, *fixed, self.length}), fixed, least)
        for at in range(1, len(bounds) - 1):
            if bounds[at] not in fixed:
                bounds[at] = self._moved(*bounds[at - 1 : at + 2])
        return self._pruned(self._without_seasonal(bounds, fixed), fixed, least)

    def _pruned(
        self, bounds: list[int], fixed: dict[int, float], least: float, count: int = 0
    ) -> list[int]:
        """Drop the weakest cut until all have the `least` evidence, or only `count` are left."""
        bounds = list(bounds)

        def judged(at: int) -> float:
            return max(self.evidence(*bounds[at : at + 3]), fixed.get(bounds[at + 1], 0.0))

        evidence = [judged(at) for at in range(len(bounds) - 2)]
        while len(evidence) > count and min(evidence) < least:
            weakest = evidence.index(min(evidence))
            del evidence[weakest], bounds[weakest + 1]
            for at in range(max(weakest - 1, 0), min(weakest + 1, len(evidence))):
                evidence[at] = judged(at)
        return bounds

    def _moved(self, before: int, cut: int, after: int) -> int:
        """The best step for a cut, by the channels that change at it."""
        found = self.contrasts(before, cut, after)
        strongest = max(range(len(found)), key=lambda k: found[k].gain)
        track = self.tracks[strongest]
        changed = [t for t, one in zip(self.tracks, found, strict=True) if one.gain > _BY_CHANCE]
        best = found[strongest]
        if track.width > 1:
            first = max(before, cut - 4 * track.width)
            stop = min(after, cut + 4 * track.width)
            costs = np.sum([one.split_costs(first, cut, stop) for one in changed or [track]], 0)
            costs[np.abs(np.arange(first, stop + 1) - cut) > track.width] = np.inf
            return first + int(costs.argmin()) if np.isfinite(costs).any() else cut
        if not best.bend_offset or best.variance_gain > best.mean_gain:
            return self._best_cut(before, cut, after, changed) or cut
        tried = {cut: best}
        for _ in range(_BEND_ROUNDS):
            cut = int(np.clip(round(cut + tried[cut].bend_offset), before + 1, after - 1))
            tried[cut] = tried.get(cut) or track.contrast(before, cut, after)
        return min(tried, key=lambda place: tried[place].misfit)

    def _best_cut(self, before: int, cut: int, after: int, tracks: Sequence[Track] = ()) -> int:
        """The cheapest step for a cut, or 0 if there is no room. One in a gap goes to its end."""
        costs = np.sum([one.split_costs(before, cut, after) for one in tracks or self.tracks], 0)
        is_missing = np.all([np.isnan(t.channel.values[before:after]) for t in self.tracks], axis=0)
        costs[:-1][is_missing] = np.inf
        return before + int(costs.argmin()) if np.isfinite(costs).any() else 0

    def _without_seasonal(self, bounds: list[int], fixed: dict[int, float]) -> list[int]:
        """Less the steps that come at the same time in every season, as a yearly shutdown does."""
        cuts = np.array(bounds[1:-1])
        if len(cuts) < 2:
            return bounds
        strongest = [max(self.contrasts(*three), key=lambda c: c.gain) for three in threes(bounds)]
        signs = np.sign([one.step for one in strongest])
        kept = set(bounds)
        for period in self.calendar:
            slack = _SAME_PHASE * period
            for cut, sign in zip(cuts.tolist(), signs, strict=True):
                due = np.arange(cut % period, self.length, period)
                due = due[(due > slack + SHORTEST) & (due < self.length - slack - SHORTEST)]
                alike = cuts[signs == sign]
                may_recur = 1 < len(due) <= len(alike) and sign and cut not in fixed
                if may_recur and np.abs(due[:, None] - alike).min(axis=1).max() <= slack:
                    kept.discard(cut)
        return sorted(kept)
