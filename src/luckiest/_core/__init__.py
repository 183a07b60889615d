"""Code that all layers share: errors, checks, `Report`, executors, random draws, times, frames."""

from luckiest._core._checks import number, one_of, periods_a_year, total_trials, whole_number
from luckiest._core._errors import (
    InputError,
    Note,
    Option,
    Part,
    Step,
    counted,
    listed,
    quoted,
    spell,
)
from luckiest._core._figures import Units, percent, ratio_name, two_digits
from luckiest._core._frames import (
    PERIOD_NAME,
    SURE_TIME_NAME,
    TIME_NAME,
    Field,
    begins_with_a_time,
    columns_of,
    count_rows,
    is_one_series,
    join_rows,
    levels_of,
    python_items,
    shared_index,
    take_rows,
)
from luckiest._core._lazy import LazyFields, deferring, lazy, start_lazily
from luckiest._core._parallel import Progress, WorkerError, Workers, chunks
from luckiest._core._ranges import (
    Bound,
    HoldoutOption,
    Span,
    When,
    Window,
    check_windows_apart,
    parse_window,
    window_rows,
)
from luckiest._core._report import Report, check_page_path, save_page
from luckiest._core._streams import indices, sampled_pvalue, stream
from luckiest._core._times import (
    CLOCK,
    DAY,
    as_time,
    format_time,
    iso_time,
    observed_periods_per_year,
    parse_time,
    time_from_object,
    to_half_width,
)
