"""From a scikit-learn estimator to the evidence for the gates."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, get_args

from luckiest._core import InputError, Option, Progress, one_of, quoted
from luckiest.validation._evidence import Evidence
from luckiest.validation._frames import count_rows, take_rows
from luckiest.validation._passes import DualPass
from luckiest.validation._runner import Outcome, as_outcome, run_passes

if TYPE_CHECKING:
    from concurrent.futures import Executor

PredictionMethod = Literal["predict", "predict_proba", "decision_function"]

_SEED_NAMES = ("random_state", "random_seed", "seed")


def run_estimators(
    estimators: Any,
    X: Any,
    y: Any,
    passes: DualPass,
    *,
    to_returns: Callable[[Any, list[int]], Any],
    annualise: float,
    seeds: SupportsIndex | Iterable[SupportsIndex] = 5,
    splitter: Any = None,
    overlap: int = 1,
    method: PredictionMethod = "predict",
    groups: Any = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> tuple[Evidence, ...]:
    """What evidence does an estimator give the gates, if you trade on its predictions?

    Each pass, fold and seed fits a fresh copy, with the seed as every `random_state` in it. Its
    `score` on a fold's test rows is gate 5's objective. Pass the result to `promote`. From the
    article "Dual-pass OOS: one backtest is not enough".

    Args:
        estimators: anything with scikit-learn's `fit` and `predict`, or a mapping of them by name.
        X: the features, as an array, a frame or a list of rows.
        y: the label of each row, or None if the estimator needs none.
        passes: what `dual_pass` returned for the same rows. Its validation rows are not used.
        to_returns: a function `(predictions, rows)` of the predictions for the test rows and those
            rows' numbers. It gives each row's return, as a fraction of capital, or an `Outcome`.
        annualise: periods in a year, such as 252.
        seeds: how many seeds to run, or the seeds themselves; default 5, which is 0 to 4.
        splitter: cuts Pass A's training rows into folds for gate 5. A `CombinatorialPurgedCV`
            also gives each path's Sharpe ratio. Default None, for no folds.
        overlap: how many periods each return spans, if it is booked in every one; default 1.
        method: what makes the predictions: "predict" (the default), "predict_proba" or
            "decision_function".
        groups: the time of each row, to pass on to `fit` for a search inside the estimator;
            default None.
        executor: a `concurrent.futures` executor to fit on; default this thread.
        progress: a function that is told `(stage, done, total)`; default None.

    >>> from luckiest import dual_pass
    >>> class Drift:
    ...     def fit(self, X, y):
    ...         self.mean = sum(y) / len(y)
    ...     def predict(self, X):
    ...         return [self.mean] * len(X)
    >>> days = [f"2025-01-{day:02d}" for day in range(1, 21)]
    >>> moves = [0.01 * (row % 3 - 0.8) for row in range(20)]
    >>> def trade(predictions, rows):
    ...     return [moves[row] if p > 0 else -moves[row] for p, row in zip(predictions, rows)]
    >>> passes = dual_pass(days, tail="2025-01-17..2025-01-20", cascade="2025-01-05..2025-01-08")
    >>> (found,) = run_estimators(Drift(), days, moves, passes, to_returns=trade, annualise=365)
    >>> found.name, round(found.pass_a_sharpe, 2)
    ('Drift', 4.68)
    """
    one_of("method", method, get_args(PredictionMethod))
    if not isinstance(estimators, Mapping):
        estimators = {type(estimators).__name__: estimators}
    for estimator in estimators.values():
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            raise InputError(
                f"{quoted(estimator)} is not an estimator. Give one such as Ridge(), or a mapping"
                " of them by name."
            )
    if not isinstance(passes, DualPass):
        raise InputError(Option("passes"), " must be what dual_pass returned.")
    rows = passes._labels.timeline.rows
    for name, data in (("X", X), ("y", y), ("groups", groups)):
        if data is not None and count_rows(data) != rows:
            raise InputError(
                f"{name} has {count_rows(data):,} rows, but the passes were laid out for {rows:,}."
                " Give dual_pass the times of the same rows."
            )
    models = {
        name: _Trader(estimator, X, y, groups, method, to_returns)
        for name, estimator in estimators.items()
    }
    return run_passes(
        models,
        passes,
        annualise=annualise,
        seeds=seeds,
        splitter=splitter,
        overlap=overlap,
        executor=executor,
        progress=progress,
    )


@dataclass(frozen=True, eq=False)
class _Trader:
    """An estimator as a model for `run_passes`. A class, so that it can go to another process."""

    estimator: Any
    X: Any
    y: Any
    groups: Any
    method: PredictionMethod
    to_returns: Callable[[Any, list[int]], Any]

    def __call__(
        self, train: list[int], validation: list[int], test: list[int], seed: int
    ) -> Outcome:
        model = _seeded(_unfitted_copy(self.estimator), seed)
        options = {} if self.groups is None else {"groups": take_rows(self.groups, train)}
        model.fit(*self._rows(train), **options)
        features, labels = self._rows(test)
        outcome = as_outcome(self.to_returns(getattr(model, self.method)(features), test))
        if outcome.objective is None and hasattr(model, "score"):
            return outcome._replace(objective=model.score(features, labels))
        return outcome

    def _rows(self, rows: list[int]) -> tuple[Any, Any]:
        return take_rows(self.X, rows), None if self.y is None else take_rows(self.y, rows)


def _unfitted_copy(estimator: Any) -> Any:
    """A fitted estimator with a warm start would carry the test rows into training."""
    if hasattr(estimator, "__sklearn_clone__"):
        return estimator.__sklearn_clone__()
    if hasattr(estimator, "get_params"):
        return type(estimator)(**deepcopy(estimator.get_params(deep=False)))
    return deepcopy(estimator)


def _seeded(model: Any, seed: int) -> Any:
    """The steps of a pipeline have parameters such as forest__random_state."""
    if hasattr(model, "get_params"):
        names = [name for name in model.get_params() if name.split("__")[-1] in _SEED_NAMES]
        model.set_params(**dict.fromkeys(names, seed))
    else:
        for name in _SEED_NAMES:
            if hasattr(model, name):
                setattr(model, name, seed)
    return model
