"""Missing cells: refused with a way out, or handled as the user chose."""

from collections.abc import Sequence
from itertools import pairwise
from math import isnan
from typing import NamedTuple

from luckiest._core import InputError, Note, Option, Part, counted, format_time, listed, quoted
from luckiest.data._cleaning._values import compounded, known
from luckiest.data._columns._roles import Role
from luckiest.data._options import Missing
from luckiest.data._sheet import Sheet
from luckiest.data._table import floats, is_ordinary


class Filled(NamedTuple):
    sheet: Sheet
    notes: tuple[Note, ...] = ()
    dropped: tuple[str, ...] = ()
    spans: tuple[range, ...] | None = None


class _Gaps:
    """Where a sheet's cells are missing: for each series, a byte a row, or nothing if none is."""

    def __init__(self, sheet: Sheet) -> None:
        self.periods = sheet.periods
        masks = (
            b"" if is_ordinary(s.values) else bytes(map(isnan, s.values)) for s in sheet.series
        )
        self.masks = [mask if 1 in mask else b"" for mask in masks]
        self.cells = sum(mask.count(1) for mask in self.masks)
        self.of_variants = [m for m, s in zip(self.masks, sheet.series) if s.is_variant]
        self.of_extras = [m for m, s in zip(self.masks, sheet.series) if not s.is_variant]

    def complete_rows(self) -> list[int]:
        anywhere = 0  # as integers, the masks join all their rows at once
        for mask in self.masks:
            anywhere |= int.from_bytes(mask, "little")
        return [row for row, gap in enumerate(anywhere.to_bytes(self.periods, "little")) if not gap]

    def complete_variants(self) -> int:
        return 0 if any(self.of_extras) else self.of_variants.count(b"")

    def span(self, mask: bytes) -> range:
        """From the first known value to the last."""
        return range(max(0, mask.find(0)), mask.rfind(0) + 1) if mask else range(self.periods)

    def own_spans(self) -> tuple[range, ...]:
        """Each variant's span, or nothing if a history is empty or has a hole."""
        spans = tuple(map(self.span, self.of_variants))
        for span, mask in zip(spans, self.of_variants):
            if not span or 1 in mask[span.start : span.stop]:
                return ()
        return () if any(self.of_extras) else spans


def without_incomplete_prices(sheet: Sheet) -> tuple[Sheet, list[Note]]:
    """Drop rows while they are still prices, so that the next return holds the whole move."""
    rates = [series for series in sheet.series if series.role is Role.RATE]
    levels = [series for series in sheet.series if series.role is not Role.RATE]
    rows = _Gaps(sheet._replace(series=levels)).complete_rows()
    for rate in rates:
        rows[1:] = [row for row in rows[1:] if not isnan(rate.values[row])]
    if len(rows) == sheet.periods or len(rows) < 2:
        return sheet, []
    kept = sheet.only(rows)
    series = [one for one in kept.series if one.role is not Role.RATE]
    for rate in rates:  # cash earns through the dropped rows too
        earned = [compounded(known(rate.values[a + 1 : b + 1])) for a, b in pairwise(rows)]
        series.append(rate._replace(values=floats([0.0, *earned])))
    lost = counted(sheet.periods - len(rows), "row")
    text = f"Dropped {lost} with a missing price. The next return holds the whole move."
    return kept._replace(series=series), [Note("dropped-rows", text)]


def handle_missing(sheet: Sheet, choice: Missing, more_advice: Sequence[Part]) -> Filled:
    gaps = _Gaps(sheet)
    if not gaps.cells:
        return Filled(sheet)
    if choice == "zero":
        filled = sheet.holding(
            floats([x if x == x else 0.0 for x in series.values]) if mask else series.values
            for series, mask in zip(sheet.series, gaps.masks)
        )
        return Filled(
            filled, (Note("filled", f"Filled {counted(gaps.cells, 'missing cell')} with 0."),)
        )
    if choice == "drop-rows" and (rows := gaps.complete_rows()):
        lost = counted(sheet.periods - len(rows), "period")
        return Filled(
            sheet.only(rows), (Note("dropped-rows", f"Dropped {lost} with a missing cell."),)
        )
    if choice == "drop-variants" and gaps.complete_variants():
        dropped = tuple(series.name for series, mask in zip(sheet.series, gaps.masks) if mask)
        kept = [series for series, mask in zip(sheet.series, gaps.masks) if not mask]
        text = f"Dropped {counted(len(dropped), 'variant')} with missing cells: {listed(dropped)}."
        return Filled(sheet._replace(series=kept), (Note("dropped-variants", text),), dropped)
    if choice == "own-history" and (spans := gaps.own_spans()):
        lengths = sorted(map(len, spans))
        text = f"Each variant uses its own history, of {lengths[0]:,} to {lengths[-1]:,} periods."
        return Filled(sheet, (Note("own-history", text),), spans=spans)
    raise InputError(*_choices(sheet, gaps), *_later_start(sheet, gaps), *more_advice)


def _leaves(variants: int, rows: int) -> str:
    return f" leaves {counted(variants, 'variant')} x {counted(rows, 'period')}"


def _choices(sheet: Sheet, gaps: _Gaps) -> list[Part]:
    """Only those that would leave something."""
    variants = len(gaps.of_variants)
    row, at = min((mask.find(1), at) for at, mask in enumerate(gaps.masks) if mask)
    parts: list[Part] = [
        f"{counted(gaps.cells, 'cell')} {'is' if gaps.cells == 1 else 'are'} missing; the first is"
        f" in {quoted(sheet.series[at].name)} at {sheet.place(row)}. Choose what to do:\n  ",
        Option("missing", "zero"),
        _leaves(variants, sheet.periods) + ", and is right if a gap means no trade",
    ]
    if rows := gaps.complete_rows():
        parts += ["\n  ", Option("missing", "drop-rows"), _leaves(variants, len(rows))]
    if complete := gaps.complete_variants():
        parts += ["\n  ", Option("missing", "drop-variants"), _leaves(complete, sheet.periods)]
    if gaps.own_spans():
        own = " keeps each variant's own span, in the Sharpe report only"
        parts += ["\n  ", Option("missing", "own-history"), own]
    return parts


def _later_start(sheet: Sheet, gaps: _Gaps) -> list[Part]:
    """Where histories start at different dates: the first date from which none has a gap."""
    is_ragged = len({gaps.span(mask).start for mask in gaps.masks}) > 1
    start = max(mask.rfind(1) + 1 for mask in gaps.masks)
    if not (is_ragged and start < sheet.periods - 1 and sheet.timeline and sheet.timeline.is_dated):
        return []
    option = Option("start", format_time(sheet.timeline.keys[start]))
    return ["\n  ", option, _leaves(len(gaps.of_variants), sheet.periods - start)]
