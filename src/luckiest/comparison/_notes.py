"""What a reader of a comparison should be told."""

from luckiest._core import Note, Option, listed, quoted, sampled_pvalue
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._leads import Benchmark
from luckiest.comparison._settings import ComparisonSettings
from luckiest.sharpe import pvalue_of_best


def benchmark_notes(name: str | None, benchmark: Benchmark | None, *, any_lead: bool) -> list[Note]:
    if benchmark is None:
        return []
    if benchmark.is_cash:
        text = f"{quoted(name)} never loses or never moves, so it comes off whole, as cash does."
        notes = [Note("cash-benchmark", text)]
    elif benchmark.lead == "alpha":
        text = (
            "The tests are of what is left after each variant's beta times"
            f" {quoted(name)}. To earn just that, you must hedge the beta."
        )
        notes = [Note("alpha", text)]
    else:
        text = (
            f"The tests are of each variant's return less that of {quoted(name)}."
            " More risk alone can give a higher mean."
        )
        notes = [Note("higher-mean", text)]
    if not any_lead:
        text = f"No variant has a lead that varies, so {quoted(name)} itself stands as the winner."
        notes.append(Note("no-lead", text))
    return notes


def bootstrap_notes(
    untested: list[str], blocking: Blocking, tries: float, settings: ComparisonSettings
) -> list[Note]:
    """`tries` is the number of trials for each variant in the data."""
    notes = []
    if untested:
        text = f"Not tested, since their lead over the benchmark does not vary: {listed(untested)}."
        notes.append(Note("untested", text))
    if blocking.blocks < 10:
        text = (
            f"Blocks of {blocking.length:,} periods leave only {blocking.blocks} to resample, so"
            " the tests are weak and their p-values rough."
        )
        notes.append(Note("few-bootstrap-blocks", text))
    least_pvalue = sampled_pvalue(0, settings.resamples)
    if tries > 1:
        least_pvalue = pvalue_of_best(least_pvalue, tries)
    if least_pvalue > settings.significance:
        text = (
            f"With {settings.resamples:,} resamples no p-value can reach"
            f" {settings.significance:g}. Raise "
        )
        notes.append(Note("few-resamples", text, Option("resamples"), "."))
    return notes
