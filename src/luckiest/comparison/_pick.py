"""All that a comparison says of the variant that would be held."""

from collections.abc import Hashable, Mapping

from luckiest._core import InputError, Option, quoted
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._forecast import forecast
from luckiest.comparison._observed import Ratio
from luckiest.comparison._result import Winner
from luckiest.comparison._settings import ComparisonSettings
from luckiest.comparison._winner import WinnerNoise, corrected_sharpe
from luckiest.data import Column, Panel, find
from luckiest.sharpe import VariantEstimate, first_best


def name_of_pick(panel: Panel, pick: object) -> str | None:
    """The name of the variant that the user means by a name, or by a label of their own."""
    if pick is None:
        return None
    by_label = {panel.labels[name]: name for name in panel.names if name in panel.labels}
    if isinstance(pick, Hashable) and pick in by_label:
        return by_label[pick]
    return panel.names[find([Column(name, ()) for name in panel.names], "pick", pick)]


def flat_pick_error(name: str) -> InputError:
    return InputError(
        f"{quoted(name)} has no Sharpe ratio, since its returns or its lead over the benchmark do"
        " not vary. Give another ",
        Option("pick"),
        ".",
    )


def choose(ratios: Mapping[str, Ratio], chosen: str | None) -> str | None:
    """The variant that would be held: `chosen`, or else the best. None if none can be judged."""
    if chosen is not None and chosen not in ratios:
        raise flat_pick_error(chosen)
    if chosen is not None or not ratios:
        return chosen
    return list(ratios)[first_best([ratio.sharpe for ratio in ratios.values()])]


def describe_pick(
    name: str,
    variants: Mapping[str, VariantEstimate],
    ratios: Mapping[str, Ratio],
    blocking: Blocking,
    noise: WinnerNoise,
    tries: float,
    settings: ComparisonSettings,
    *,
    pvalue: float,
    own_sharpe: float | None,
    beta: float | None,
) -> Winner:
    """`name` may be any key of `ratios`, and `variants` holds the series that those came from.

    `tries` is the number of trials for each variant in the data.
    """
    pick, observed = list(ratios).index(name), list(ratios.values())
    if settings.block_length is None:
        dependences = [variants[key].block_length for key in ratios]
    else:
        dependences = [blocking.dependence] * len(ratios)
    expected, uncertainty = forecast(observed, dependences, pick, blocking, tries)

    correction = corrected_sharpe(observed, pick, blocking, noise, settings.confidence)
    correction = correction.with_hidden_trials(tries, ratios[name].error).reaching(expected)
    scale = settings.scale
    return Winner(
        name=name,
        sharpe=ratios[name].sharpe * scale,
        corrected=correction.corrected * scale,
        low=correction.low * scale,
        high=correction.high * scale,
        expected=expected * scale,
        uncertainty=uncertainty * scale,
        pvalue=pvalue,
        own_sharpe=own_sharpe,
        beta=beta,
    )


def benchmark_as_winner(name: str, own_sharpe: float | None, beta: float | None) -> Winner:
    """For when no variant has a lead to judge. The benchmark's lead over itself is exactly 0."""
    return Winner(
        name=name,
        sharpe=0.0,
        corrected=0.0,
        low=0.0,
        high=0.0,
        expected=0.0,
        uncertainty=0.0,
        pvalue=1.0,
        own_sharpe=own_sharpe,
        beta=beta,
    )
