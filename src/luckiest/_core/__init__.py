"""What every layer needs: errors, argument checks, the Report base, executors, draws and times."""

from luckiest._core._checks import number, one_of, periods_a_year, total_trials, whole_number
from luckiest._core._errors import InputError, Note, Option, Part, counted, listed, quoted, spell
from luckiest._core._files import check_page_path, save_page
from luckiest._core._loading import load_on_use
from luckiest._core._parallel import Progress, WorkerError, Workers, chunks
from luckiest._core._ranges import (
    Bound,
    Span,
    Unseen,
    When,
    Window,
    check_windows_apart,
    parse_window,
    rows_between,
    window_rows,
)
from luckiest._core._report import Report
from luckiest._core._streams import indices, sampled_pvalue, stream
from luckiest._core._times import (
    CLOCK,
    DAY,
    format_time,
    observed_rate,
    parse_time,
    time_from_number,
    time_from_object,
)

__all__ = [
    "CLOCK",
    "DAY",
    "Bound",
    "InputError",
    "Note",
    "Option",
    "Part",
    "Progress",
    "Report",
    "Span",
    "Unseen",
    "When",
    "Window",
    "WorkerError",
    "Workers",
    "check_page_path",
    "check_windows_apart",
    "chunks",
    "counted",
    "format_time",
    "indices",
    "listed",
    "load_on_use",
    "number",
    "observed_rate",
    "one_of",
    "parse_time",
    "parse_window",
    "periods_a_year",
    "quoted",
    "rows_between",
    "sampled_pvalue",
    "save_page",
    "spell",
    "stream",
    "time_from_number",
    "time_from_object",
    "total_trials",
    "whole_number",
    "window_rows",
]
