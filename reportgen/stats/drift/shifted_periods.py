"""In which periods the model's output has moved, and whether it has stayed so."""

from collections.abc import Mapping

import numpy as np

from reportgen.report.records.stability import Shift, ShiftedPeriods
from reportgen.stats.arithmetic import ratio_or
from reportgen.stats.drift.calendar import Calendar
from reportgen.stats.drift.psi import Yardstick
from reportgen.stats.drift.samples import weights_of


def _clearest_start(calendar: Calendar, later: list[int], yardstick: Yardstick, of: str) -> int:
    """The period from which on the rows differ most clearly from the yardstick's and all before them, by χ²."""
    banding, base = next(pair for pair in zip(yardstick.bandings, yardstick.mixes, strict=True) if pair[0].of == of)
    bands, weights = len(banding.labels), weights_of(calendar.rows)
    cells = calendar.period.astype(np.intp) * bands + banding.codes(calendar.rows)
    counts = np.bincount(cells, weights / weights.mean(), len(calendar.labels) * bands).reshape(-1, bands)[later]
    after = np.cumsum(counts[::-1], axis=0)[::-1]
    total = after[0] + base.shares * base.size
    share = after.sum(axis=1) / total.sum()
    departures = ratio_or((after - share[:, None] * total) ** 2, total, 0).sum(axis=1)
    return later[int(ratio_or(departures, share * (1 - share), 0).round(6).argmax())]


def shifted_periods(
    calendar: Calendar, later: Mapping[int, Shift], yardstick: Yardstick, limit: float
) -> ShiftedPeriods | None:
    """`later` holds the shift of each period that is no part of the yardstick."""
    if not later:
        return None
    # Each period is tested alone and as the start of a stretch. A reference's own test takes the other half.
    tests, level, last = 2 * len(later), (1 - yardstick.confidence) / 2, max(later)

    def is_over(shift: Shift) -> bool:
        return (shift.psi.value or 0) > limit

    def lasting_from(start: int) -> ShiftedPeriods | None:
        stretch = [index for index in later if index >= start]
        shift = yardstick.shift(calendar.between(start, last), tests)
        if len(stretch) < 2 or not is_over(shift) or shift.p_value >= level:
            return None
        latest_half = yardstick.shift(calendar.between(stretch[len(stretch) // 2], last))
        has_passed = not is_over(latest_half) or latest_half.p_value >= level or (later[last].psi.high or 0) < limit
        if has_passed:
            return None
        return ShiftedPeriods(periods=[calendar.labels[index] for index in stretch], lasting=True, shift=shift)

    alone = [index for index, shift in later.items() if is_over(shift) and shift.p_value * tests < level]
    largest = max(alone or later, key=lambda index: later[index].psi.value or 0)
    start = _clearest_start(calendar, list(later), yardstick, later[largest].of)
    # A slow shift is under the limit at first, and then lasts from when it crossed it.
    lasting = lasting_from(start) or (lasting_from(alone[0]) if alone and alone[0] > start else None)
    if lasting or not alone:
        return lasting
    shift = later[largest].model_copy(update={"p_value": later[largest].p_value * tests})
    return ShiftedPeriods(periods=[calendar.labels[index] for index in alone], lasting=False, shift=shift)
