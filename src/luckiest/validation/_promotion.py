"""Screening candidates with the promotion gates, and testing whether luck could explain them.

A *candidate* is a strategy that has been tested out of sample twice: in Pass A on the latest data,
and in Pass B on an earlier regime. It is *promoted* if its figures clear every *gate*, which is a
threshold on one figure (see `_gates`):

1. the Sharpe ratio in Pass A;
2. the Sharpe ratio in Pass B;
3. the 10th percentile, over random seeds, of the Sharpe ratio in Pass B;
4. the maximum drawdown;
5. the rank correlation, across cross-validation folds, between the score that training maximises
   and the fold's Sharpe ratio;
6. the number of faults, such as a gross exposure above the capital.

These six thresholds do not depend on how many candidates were tried. So a separate significance
test corrects for the number of trials, and gives each candidate's `luck_pvalue`.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from statistics import median
from typing import Any, Literal

from luckiest._core import (
    InputError,
    Note,
    Option,
    Report,
    listed,
    periods_a_year,
    quoted,
    total_trials,
)
from luckiest._numerics import upper_tail
from luckiest._sweep import Estimate, sample_variance
from luckiest.sharpe import pvalue_of_best
from luckiest.validation._alpha import Alphas, alphas_of, dated_benchmark
from luckiest.validation._evidence import MIN_FOLDS, Evidence, PassSetting, exceeds
from luckiest.validation._gates import Gate, Rules, checked_evidence, checked_rules, gates_of

Quadrant = Literal["both", "A only", "B only", "neither", "unknown"]

_SIGNIFICANCE = 0.05


@dataclass(frozen=True, kw_only=True)
class Candidate(Evidence):
    """A candidate's `Evidence`, with the results of the gates.

    Attributes:
        quadrant: the passes in which the candidate's Sharpe ratio is positive: "both", "A only", "B
            only" or "neither". It is "unknown" if either Sharpe ratio is missing.
        regime_bet: whether the Sharpe ratio is positive in both passes, but too low in Pass B to
            exceed the threshold `Rules.pass_b_sharpe` (gate 2). Such a candidate may work only in
            the latest regime.
        pass_b_deflated: the deflated Sharpe ratio in Pass B, from 0 to 1: the confidence that the
            true Sharpe ratio exceeds the best that the trials are expected to reach by luck (Bailey
            and López de Prado 2014). None without a standard error.
        pass_a_alpha_sharpe: the annual Sharpe ratio of the candidate's alpha in Pass A, as the
            median over seeds. None without a benchmark.
        pass_b_alpha_sharpe: the annual Sharpe ratio of the candidate's alpha in Pass B, as the
            median over seeds. None without a benchmark.
        luck_pvalue: the p-value of the test for an edge in both passes, corrected for the number of
            trials. It is the chance that at least one trial does this well, if the trials are
            independent and have no edge. The formula is 1 - (1 - p^2)^trials, where p is the larger
            of the two passes' p-values. With a benchmark, the test is of alpha. With no benchmark,
            the p-value is None unless both passes have a standard error.
        path_median: the median annual Sharpe ratio of the backtest paths from combinatorial purged
            cross-validation. None unless `CombinatorialPurgedCV` was used.
        path_worst: the lowest annual Sharpe ratio of the backtest paths from combinatorial purged
            cross-validation. None unless `CombinatorialPurgedCV` was used.
        capital_checked: whether the candidate's gross exposure was known in every period. Gate 6
            needs the exposure to check the limit on capital.
        gates: each gate's result, in order. There are six, or seven if the rules set
            `pass_b_deflated`.
        promoted: whether the candidate is promoted: no gate has the status "failed" or "no
            evidence".
    """

    quadrant: Quadrant
    regime_bet: bool
    pass_b_deflated: float | None
    pass_a_alpha_sharpe: float | None
    pass_b_alpha_sharpe: float | None
    luck_pvalue: float | None
    path_median: float | None
    path_worst: float | None
    capital_checked: bool
    gates: tuple[Gate, ...]
    promoted: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class PromotionReport(Report):
    """What `promote` found. Sharpe ratios are annual.

    Attributes:
        candidates: every candidate, in the order given.
        rules: the gates' thresholds, and which gates were waived (not tested).
        trials: how many candidates were screened in all.
        benchmark: the benchmark's name, or several names joined by commas. None with no benchmark.
        setting: how the passes were run; None if you gave the candidates as summary figures, or if
            the candidates were run in different ways.
    """

    candidates: tuple[Candidate, ...]
    rules: Rules
    trials: int
    benchmark: str | None
    setting: PassSetting | None

    _headline = ("promoted", "beyond_luck", "closest", "positive_in_both")
    _detail = ("table",)

    @property
    def promoted(self) -> tuple[str, ...]:
        """The names of the candidates that clear every gate that is not waived."""
        return tuple(candidate.name for candidate in self.candidates if candidate.promoted)

    @property
    def beyond_luck(self) -> tuple[str, ...]:
        """The names of the promoted candidates whose `luck_pvalue` is at most 0.05."""
        pvalues = {
            candidate.name: candidate.luck_pvalue
            for candidate in self.candidates
            if candidate.promoted
        }
        return tuple(name for name, p in pvalues.items() if p is not None and p <= _SIGNIFICANCE)

    @property
    def closest(self) -> str | None:
        """The name of the rejected candidate that clears the most gates; None if none is rejected.

        Pass B's Sharpe ratio breaks ties.
        """
        rejected = [candidate for candidate in self.candidates if not candidate.promoted]
        return by_merit(rejected)[0].name if rejected else None

    @property
    def positive_in_both(self) -> int:
        """How many candidates have a positive Sharpe ratio in both passes."""
        return sum(candidate.quadrant == "both" for candidate in self.candidates)

    @property
    def positive_in_both_by_chance(self) -> float:
        """The expected number of candidates that are positive in both passes, if none had an edge.

        It is a quarter of the number of candidates that have a Sharpe ratio for both passes.
        """
        ratios = [(one.pass_a_sharpe, one.pass_b_sharpe) for one in self.candidates]
        return sum(None not in pair for pair in ratios) / 4

    @property
    def through_sharpe_gates(self) -> int:
        """How many candidates clear gates 1 and 2, the Sharpe ratio thresholds of both passes."""
        return sum(
            candidate.gates[0].passed and candidate.gates[1].passed for candidate in self.candidates
        )

    @property
    def through_sharpe_gates_by_chance(self) -> float | None:
        """The expected number of candidates that clear gates 1 and 2, if none had an edge.

        None unless every candidate has a standard error in both passes.
        """
        chances = []
        for candidate in self.candidates:
            if not candidate.pass_a_error or not candidate.pass_b_error:
                return None
            through_gate_1 = upper_tail(self.rules.pass_a_sharpe / candidate.pass_a_error)
            through_gate_2 = upper_tail(self.rules.pass_b_sharpe / candidate.pass_b_error)
            chances.append(through_gate_1 * through_gate_2)
        return sum(chances)

    @property
    def table(self) -> list[dict[str, object]]:
        """One flat row per candidate, ready for a data frame."""
        nested = ("gates", "path_sharpes", "setting", "notes", "_dated_returns", "_corrected_t")
        names = [field.name for field in fields(Candidate) if field.name not in nested]
        return [
            {name: getattr(candidate, name) for name in names}
            | {f"gate_{gate.number}": gate.status for gate in candidate.gates}
            for candidate in self.candidates
        ]


def by_merit(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The candidates, best first: by the gates cleared, and then by Sharpe ratio in Pass B."""

    def merit(candidate: Candidate) -> tuple[int, float]:
        sharpe = -math.inf if candidate.pass_b_sharpe is None else candidate.pass_b_sharpe
        # Gate 6 is "unchecked" if it found no fault, but lacked the exposures to check leverage.
        return sum(gate.status in ("passed", "unchecked") for gate in candidate.gates), sharpe

    return sorted(candidates, key=merit, reverse=True)


def promote(
    candidates: Iterable[Evidence | Mapping[str, Any]] | Evidence | Mapping[str, Any],
    *,
    rules: Rules | Mapping[str, Any] | str | PathLike[str] | None = None,
    trials: int | None = None,
    benchmark: object = None,
    annualise: float | None = None,
    **thresholds: Any,
) -> PromotionReport:
    """Which candidates clear all six gates, and which of those are more than luck?

    A *candidate* is a strategy that was tested out of sample in two passes, and a *gate* is a
    threshold on one of its figures. A candidate cannot clear a gate whose figure is missing. Gross
    exposure is an exception: without it, gate 6 skips the limit on capital. A candidate with no
    edge can clear every gate by luck, so read the report's `beyond_luck` as well as its `promoted`.

    The gates are from the article "Dual-pass OOS: one backtest is not enough".

    Args:
        candidates: what `run_passes` or `window_evidence` gave, or mappings with the fields of
            `Evidence`. Sharpe ratios are annual.
        rules: the gates' thresholds: a `Rules`, a mapping with the fields of `Rules`, or the path
            of a TOML file with those fields. The default is `Rules()`.
        trials: how many candidates were screened in all. The default is the number in `candidates`,
            plus any that were dropped for missing values.
        benchmark: a dated series of the market's returns, or a frame or a mapping of several such
            series. Each benchmark return must span as many periods as a candidate's return does:
            24-hour returns need a benchmark of 24-hour returns. With a benchmark, `beyond_luck`
            tests alpha, while the gates still judge each candidate's own returns. The default is
            the benchmark of the panel that was given to `window_evidence`, if it had one.
        annualise: periods in a year; default None. It is used only for candidates that you give as
            summary figures. Their standard errors are then derived from `pass_a_periods` and
            `pass_b_periods`.
        thresholds: any field of `Rules` as a keyword, such as `waive=[3, 5]`. These keywords
            override `rules`.

    >>> report = promote([{"name": "STRAT-08", "pass_a_sharpe": 3.13, "pass_b_sharpe": 0.87}])
    >>> report.candidates[0].regime_bet, report.promoted
    (True, ())
    """
    applied_rules = checked_rules(rules, thresholds)
    annualise = periods_a_year(annualise)
    given = [candidates] if isinstance(candidates, Evidence | Mapping) else candidates
    evidence = [
        checked_evidence(_as_evidence(candidate), applied_rules, annualise) for candidate in given
    ]
    _check_names(evidence)

    settings = {candidate.setting for candidate in evidence}
    # Candidates that were dropped for missing values still count as trials.
    dropped = {name for setting in settings if setting for name in setting.dropped}
    trials = total_trials(trials, len(evidence) + len(dropped))
    pass_b_sharpes = [
        candidate.pass_b_sharpe for candidate in evidence if candidate.pass_b_sharpe is not None
    ]
    trial_variance = sample_variance(pass_b_sharpes)
    market = dated_benchmark(benchmark)
    alphas = [alphas_of(candidate, market) for candidate in evidence]
    benchmark_name = _common_benchmark(alphas)
    judged = tuple(
        _judge(candidate, alpha, applied_rules, trials, trial_variance)
        for candidate, alpha in zip(evidence, alphas)
    )
    input_notes = dict.fromkeys(note for candidate in evidence for note in candidate.notes)
    return PromotionReport(
        notes=(
            *input_notes,
            *_gate_notes(judged, applied_rules),
            *_evidence_notes(judged),
            *_no_benchmark_notes(judged),
        ),
        candidates=judged,
        rules=applied_rules,
        trials=trials,
        benchmark=benchmark_name,
        setting=settings.pop() if len(settings) == 1 else None,
    )


def _common_benchmark(alphas: Sequence[Alphas | None]) -> str | None:
    """The name of the benchmark that all the candidates share, or None if they have none."""
    names = {alpha.benchmark if alpha else None for alpha in alphas}
    if len(names) > 1:
        text = "The candidates came with different benchmarks. Give one for them all with "
        raise InputError(text, Option("benchmark"), ".")
    return names.pop()


def _as_evidence(candidate: object) -> Evidence:
    """The candidate as `Evidence`. It may be given as `Evidence`, or as a mapping of its fields."""
    if isinstance(candidate, Evidence):
        return candidate
    known = [field.name for field in fields(Evidence)]
    given = dict(candidate) if isinstance(candidate, Mapping) else {}
    if "candidate" in given:  # a file calls its column of names "candidate"
        given["name"] = given.pop("candidate")
    if "name" not in given or not set(given) <= set(known):
        optional = listed(known[1:], 7)
        raise InputError(
            f"A candidate needs a name, and may have {optional}. This one is {quoted(candidate)}."
        )
    given["name"] = str(given["name"])
    return Evidence(**given)


def _check_names(evidence: list[Evidence]) -> None:
    """Refuse an empty list of candidates, and two candidates with one name."""
    if not evidence:
        raise InputError("There is no candidate to judge. Give at least one.")
    name, count = Counter(candidate.name for candidate in evidence).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} candidates are named {quoted(name)}. Give each its own name.")


def _estimate(sharpe: float | None, error: float | None, degrees: float | None) -> Estimate | None:
    """The figures as an `Estimate`, or None without a Sharpe ratio and a standard error."""
    return Estimate(sharpe, error, degrees or math.inf) if sharpe is not None and error else None


def _luck_pvalue(
    in_a: Estimate, in_b: Estimate, corrected_t: Sequence[float], trials: int
) -> float:
    """The p-value of the test for an edge in both passes, corrected for the number of trials.

    One good pass must not make up for a bad pass, so the test uses p = max(p_A, p_B). Without an
    edge, two independent p-values are both at most p with probability p^2 (Wilkinson 1951).
    Šidák's correction for the number of trials is then applied to p^2.

    `corrected_t` holds a conservative t statistic for each pass. It is lower than the plain t if
    the returns show a pattern that inflates t, such as betting more during a drawdown. Each pass is
    tested with t = min(corrected t, Sharpe ratio / standard error).
    """
    pvalues = []
    for estimate, corrected in zip((in_a, in_b), corrected_t):
        t_statistic = min(estimate.sharpe / estimate.error, corrected)
        pvalues.append(upper_tail(t_statistic, estimate.degrees))
    return pvalue_of_best(max(pvalues) ** 2, trials)


def _alpha_pvalue(alphas: Alphas, trials: int) -> float:
    """The p-value of the test for alpha in both passes, corrected for the number of trials."""
    scores = alphas.pass_a, alphas.pass_b
    in_a, in_b = (_estimate(score.sharpe, score.error, score.degrees) for score in scores)
    if in_a is None or in_b is None:
        # The hedged returns are constant, as they are for a copy of the benchmark. The candidate
        # then has no alpha, so it fails the test rather than going untested.
        return 1.0
    return _luck_pvalue(in_a, in_b, [score.corrected_t for score in scores], trials)


def _deflated_sharpe(estimate: Estimate, trials: int, trial_variance: float | None) -> float:
    """The confidence that the true Sharpe ratio exceeds the best that is expected from luck."""
    expected_maximum = estimate.expected_max_sharpe(trials, trial_variance)
    return estimate.probability_above(expected_maximum)


def _quadrant(candidate: Evidence) -> Quadrant:
    """The passes in which the candidate's Sharpe ratio is above 0 by more than rounding error."""
    if candidate.pass_a_sharpe is None or candidate.pass_b_sharpe is None:
        return "unknown"
    if exceeds(candidate.pass_a_sharpe, 0):
        return "both" if exceeds(candidate.pass_b_sharpe, 0) else "A only"
    return "B only" if exceeds(candidate.pass_b_sharpe, 0) else "neither"


def _judge(
    candidate: Evidence,
    alphas: Alphas | None,
    rules: Rules,
    trials: int,
    trial_variance: float | None,
) -> Candidate:
    """Put one candidate through the gates and the significance test.

    `trial_variance` is the variance of the candidates' Sharpe ratios in Pass B, which the deflated
    Sharpe ratio needs.
    """
    in_a = _estimate(candidate.pass_a_sharpe, candidate.pass_a_error, candidate.pass_a_degrees)
    in_b = _estimate(candidate.pass_b_sharpe, candidate.pass_b_error, candidate.pass_b_degrees)
    deflated = _deflated_sharpe(in_b, trials, trial_variance) if in_b else None
    luck_pvalue = (
        _luck_pvalue(in_a, in_b, candidate._corrected_t, trials) if in_a and in_b else None
    )
    if alphas is not None:
        luck_pvalue = _alpha_pvalue(alphas, trials)
    capital_checked = candidate.gross_exposure is not None and not candidate.runs_without_exposure
    gates = gates_of(candidate, rules, deflated, capital_checked)
    quadrant = _quadrant(candidate)
    return Candidate(
        **{field.name: getattr(candidate, field.name) for field in fields(Evidence)},
        quadrant=quadrant,
        regime_bet=quadrant == "both" and not gates[1].passed,  # gate 2
        pass_b_deflated=deflated,
        pass_a_alpha_sharpe=alphas.pass_a.sharpe if alphas else None,
        pass_b_alpha_sharpe=alphas.pass_b.sharpe if alphas else None,
        luck_pvalue=luck_pvalue,
        path_median=median(candidate.path_sharpes) if candidate.path_sharpes else None,
        path_worst=min(candidate.path_sharpes, default=None),
        capital_checked=capital_checked,
        gates=gates,
        promoted=not any(gate.status in ("failed", "no evidence") for gate in gates),
    )


def _no_benchmark_notes(candidates: tuple[Candidate, ...]) -> list[Note]:
    """A warning if a candidate was promoted without a benchmark, since beta may explain it."""
    unhedged = [
        candidate
        for candidate in candidates
        if candidate.promoted and candidate.pass_a_alpha_sharpe is None
    ]
    if not unhedged:
        return []
    text = (
        "There is no benchmark, so holding the market would pass too, if it rose in both windows."
    )
    # Alpha needs returns, so a benchmark is not suggested if a candidate has only figures.
    if any(candidate._dated_returns is None for candidate in unhedged):
        return [Note("no-benchmark", text)]
    return [Note("no-benchmark", text, " To test for alpha, give ", Option("benchmark"), ".")]


def _gate_notes(candidates: tuple[Candidate, ...], rules: Rules) -> list[Note]:
    """Notes on gates that were waived or lacked evidence, and on promotions that may be luck."""
    notes = []
    if rules.waive:
        gates = " and ".join(map(str, rules.waive))
        notes.append(Note("waived", f"Waived by the rules, and so not tested: gate {gates}."))
    gates_without_evidence = {
        gate.number for one in candidates for gate in one.gates if gate.status == "no evidence"
    }
    if gates_without_evidence & {3, 5}:
        text = (
            f"Gate 3 needs at least 2 seeds, and gate 5 at least {MIN_FOLDS} folds with an"
            " objective. If there is nothing to train, put waive = [3, 5] in "
        )
        notes.append(Note("no-evidence", text, Option("rules"), "."))
    promoted = [one for one in candidates if one.promoted]
    if lucky := [one.name for one in promoted if (one.luck_pvalue or 0) > _SIGNIFICANCE]:
        has_benchmark = promoted[0].pass_a_alpha_sharpe is not None
        cause = "Noise or market beta" if has_benchmark else "Noise"
        text = f"{cause} can clear every gate. Test these on more data: {listed(lucky)}."
        notes.append(Note("within-luck", text))
    return notes


def _evidence_notes(candidates: tuple[Candidate, ...]) -> list[Note]:
    """Notes on evidence that is missing or doubtful: exposures, drawdowns and standard errors."""
    notes = []
    # `gates[5]` is gate 6, which checks the limit on capital.
    if unchecked := [one.name for one in candidates if one.gates[5].status == "unchecked"]:
        text = (
            f"Capital was not checked in gate 6, for lack of exposures: {listed(unchecked)}. Their"
            " returns may rest on more leverage than you can have."
        )
        notes.append(Note("capital-unchecked", text))
    if ruined := [one.name for one in candidates if exceeds(one.max_drawdown or 0, 1)]:
        text = (
            f"A drawdown above 1 is a loss of more than all the capital: {listed(ruined)}. Write"
            " 12% as 0.12."
        )
        notes.append(Note("drawdown-above-capital", text))
    # A candidate has a `setting` only if its figures were computed from returns.
    from_returns = [one for one in candidates if one.setting is not None]
    if flat := [one.name for one in from_returns if None in (one.pass_a_error, one.pass_b_error)]:
        text = (
            "These candidates have constant returns in a pass, so their Sharpe ratio in that pass"
            f" is taken as 0: {listed(flat)}."
        )
        notes.append(Note("no-variation", text))
    if any(one.setting is None and one.pass_b_error is None for one in candidates):
        text = "To get standard errors, give the number of periods in each pass, and also "
        notes.append(Note("no-standard-error", text, Option("annualise"), "."))
    return notes
