"""Did the choice hold up in two windows that played no part in it?"""

from luckiest._audit._settings import AuditSettings, Windows
from luckiest._core import InputError, Option, window_rows
from luckiest.comparison import leads_of
from luckiest.data import Panel
from luckiest.validation import PromotionReport, promote, window_evidence


def rows_of(windows: Windows, panel: Panel) -> list[range]:
    times = panel.require_times("A window")
    rows = [
        window_rows("tail", windows.tail, times),
        window_rows("cascade", windows.cascade, times),
    ]
    held_out = set().union(*rows, panel.unseen or ())
    if panel.periods - len(held_out) < 4:
        raise InputError(
            Option("tail"),
            " and ",
            Option("cascade"),
            " leave no periods to choose the winner on. Narrow them.",
        )
    return rows


def in_windows(
    panel: Panel, name: str, windows: Windows, settings: AuditSettings
) -> PromotionReport:
    evidence = window_evidence(
        leads_of(panel.only(name), settings.tests.lead),
        tail=windows.tail,
        cascade=windows.cascade,
        annualise=windows.annualise,
        overlap=windows.overlap,
    )
    return promote(evidence, trials=settings.trials)
