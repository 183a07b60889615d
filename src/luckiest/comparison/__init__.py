"""Bootstrap tests across variants, and the winner's corrected Sharpe ratio."""

from luckiest.comparison._compare import compare
from luckiest.comparison._forecast import Forecast as Forecast, forecast_alone as forecast_alone
from luckiest.comparison._leads import LeadChoice as LeadChoice, leads_of as leads_of
from luckiest.comparison._pick import (
    flat_pick_error as flat_pick_error,
    name_of_pick as name_of_pick,
)
from luckiest.comparison._report import (
    comparison_of as comparison_of,
    forecast_of_best as forecast_of_best,
    what_to_beat as what_to_beat,
)
from luckiest.comparison._result import ComparisonReport, UnseenTest, VariantComparison, Winner
from luckiest.comparison._settings import (
    ComparisonSettings as ComparisonSettings,
    enough_resamples as enough_resamples,
)
from luckiest.comparison._unseen import comparison_on_unseen as comparison_on_unseen

__all__ = ["ComparisonReport", "UnseenTest", "VariantComparison", "Winner", "compare"]
