"""Reading one strategy's returns for a test of its Sharpe ratio."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from luckiest._core import InputError, Note, listed
from luckiest.data import Panel, panel_for
from luckiest.sharpe._estimate import VariantEstimate

LEAST_PERIODS = 12


def single_panel(series: Any, argument: str, annualise: float | None) -> Panel:
    """A panel of one variant, which is named after the argument if it has no name of its own."""
    try:
        panel = panel_for(series, None, annualise)
    except InputError as error:
        raise InputError(f"In `{argument}`: ", *error.args) from None
    if len(panel.names) > 1:
        raise InputError(f"`{argument}` must be one series, not {len(panel.names):,}. Pick one.")
    if panel.periods < LEAST_PERIODS:
        raise InputError(
            f"This test needs at least {LEAST_PERIODS} periods, and `{argument}` has"
            f" {panel.periods}. Give a longer history."
        )
    is_table = isinstance(series, Panel | Mapping) or hasattr(series, "columns")
    has_name = is_table or getattr(series, "name", None) not in (None, "")
    return panel if has_name else replace(panel, names=(argument,))


def sample_notes(variants: Mapping[str, VariantEstimate]) -> list[Note]:
    """Why a test of these series is undefined, or rough."""
    if flat := [name for name, variant in variants.items() if not variant.varies]:
        text = f"These do not vary, so there is no Sharpe ratio to test: {listed(flat)}."
        return [Note("no-variation", text)]
    periods = min(len(variant.returns) for variant in variants.values())
    text = f"With {periods} periods, the test is a rough approximation."
    return [Note("few-periods", text)] if periods < 30 else []
