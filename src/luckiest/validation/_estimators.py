"""An adapter from scikit-learn estimators to the model functions that `run_passes` calls.

`run_passes` trains and tests a model in two out-of-sample *passes*, and in each cross-validation
fold. Its result is the *evidence*, which `promote` compares with thresholds called *gates*.

A *part* of an estimator is the estimator itself, or any estimator or splitter that is nested in it,
such as a pipeline step.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass
from inspect import ismethod, signature
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, get_args

from luckiest._core import (
    InputError,
    Option,
    Progress,
    count_rows,
    one_of,
    quoted,
    stream,
    take_rows,
)
from luckiest.validation._evidence import Evidence
from luckiest.validation._passes import DualPass
from luckiest.validation._runner import Outcome, as_outcome, run_passes

if TYPE_CHECKING:
    from concurrent.futures import Executor

PredictionMethod = Literal["predict", "predict_proba", "decision_function"]

_SEED_PARAMETERS = ("random_state", "random_seed", "seed")
# Many `fit` methods in scikit-learn take **params. When metadata routing is off, only the methods
# listed here accept `groups` among those **params.
_FITS_THAT_TAKE_GROUPS = ("BaseSearchCV.fit", "BaseSuccessiveHalving.fit", "RFECV.fit")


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
    overlap: int | None = None,
    method: PredictionMethod = "predict",
    groups: Any = None,
    pretrained: bool = False,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> tuple[Evidence, ...]:
    """How does an estimator perform out of sample in both passes, if you trade on its predictions?

    Pass A tests on the latest data, which `dual_pass` calls the `tail`. Pass B tests on an earlier
    regime such as a crash, which `dual_pass` calls the `cascade`. A fresh copy of the estimator is
    fitted for each seed, in each pass and each cross-validation fold. Every `random_state` in the
    copy gets a different number, derived from the seed. Frozen components are not reseeded.

    Gate 5 of `promote` checks that the folds with a higher *objective* also have a higher Sharpe
    ratio. The objective is the estimator's `score` on the fold's test rows, unless `to_returns`
    gives an `Outcome` with its own objective.

    The result holds each estimator's `Evidence`, ready for `promote`. The method is from the
    article "Dual-pass OOS: one backtest is not enough".

    Args:
        estimators: anything with scikit-learn's `fit` and `predict`, or a mapping of them by name.
        X: the features, as an array, a frame or a list of rows.
        y: the label of each row, or None if the estimator needs none.
        passes: the result of `dual_pass` for the rows of `X`. The validation rows that it sets
            aside are not used.
        to_returns: a function `(predictions, rows)`, which takes the predictions for the test rows
            and the numbers of those rows. It returns either an `Outcome`, or each row's return as a
            fraction of capital.
        annualise, seeds, splitter, overlap, executor, progress: as for `run_passes`.
        method: the estimator's method that makes the predictions: "predict" (the default),
            "predict_proba" or "decision_function".
        groups: the time of each row, which a purged splitter inside the estimator reads from
            scikit-learn's `groups`. It is passed to every estimator, pipeline step or inner search
            that accepts `groups`. Default None.
        pretrained: whether to accept a component that stays fitted after cloning, such as a
            `FrozenEstimator`. Say True only if that component was not fitted on any row of `X`.
            Default False.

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
    _check_estimators(estimators, groups, pretrained)
    _check_rows(passes, {"X": X, "y": y, "groups": groups})
    models = {
        name: _EstimatorModel(estimator, X, y, groups, method, to_returns)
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


def _check_estimators(estimators: Mapping[Any, Any], groups: Any, pretrained: bool) -> None:
    """Refuse a non-estimator, and refuse `groups` if none of the estimators accepts it.

    Unless `pretrained` is True, also refuse an estimator that stays fitted after cloning.
    """
    for name, estimator in estimators.items():
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            raise InputError(
                f"{quoted(estimator)} is not an estimator. Give one such as Ridge(), or a mapping"
                " from names to estimators."
            )
        if pretrained is not True:
            _refuse_fitted(name, estimator)
    if groups is None:
        return
    if not any(_routes_groups(one) or _keywords_for_groups(one) for one in estimators.values()):
        raise InputError("No estimator here takes ", Option("groups"), ". Leave it out.")


def _check_rows(passes: DualPass, arguments: Mapping[str, Any]) -> None:
    """Refuse any argument whose number of rows differs from the number given to `dual_pass`."""
    if not isinstance(passes, DualPass):
        raise InputError(Option("passes"), " must be the result of dual_pass.")
    rows = passes._purger.timeline.rows  # how many rows `dual_pass` was given
    for name, data in arguments.items():
        if data is not None and count_rows(data) != rows:
            raise InputError(
                f"{name} has {count_rows(data):,} rows, but the passes were laid out for {rows:,}."
                " Give dual_pass the times of the same rows."
            )


@dataclass(frozen=True, eq=False)
class _EstimatorModel:
    """An estimator adapted as a model for `run_passes`. It is a class so that it can be pickled."""

    estimator: Any
    X: Any
    y: Any
    groups: Any
    method: PredictionMethod
    to_returns: Callable[[Any, list[int]], Any]

    def __call__(
        self, train: list[int], validation: list[int], test: list[int], seed: int
    ) -> Outcome:
        model = _seeded_clone(self.estimator, seed)
        if self.groups is None:
            model.fit(*self._features_and_labels(train))
        else:
            _fit_with_groups(
                model, *self._features_and_labels(train), take_rows(self.groups, train)
            )
        features, labels = self._features_and_labels(test)
        predictions = getattr(model, self.method)(features)
        outcome = as_outcome(self.to_returns(predictions, test))
        if outcome.objective is None and hasattr(model, "score"):
            return outcome._replace(objective=model.score(features, labels))
        return outcome

    def _features_and_labels(self, rows: list[int]) -> tuple[Any, Any]:
        """The features and the labels of these rows."""
        return take_rows(self.X, rows), None if self.y is None else take_rows(self.y, rows)


def _clone(estimator: Any) -> Any:
    """An unfitted copy of the estimator, made as scikit-learn's `clone` makes it.

    A plain copy is not enough: if the estimator was fitted earlier and uses a warm start, training
    would begin from the earlier fit, which may have used the test rows.
    """
    if hasattr(estimator, "__sklearn_clone__"):
        return estimator.__sklearn_clone__()
    if hasattr(estimator, "get_params"):
        return type(estimator)(**deepcopy(estimator.get_params(deep=False)))
    return deepcopy(estimator)


def _parameters(part: Any) -> dict[str, Any]:
    """An estimator's own parameters, or all its attributes if it has no `get_params`."""
    if hasattr(part, "get_params"):
        return dict(part.get_params(deep=False))
    return {**vars(type(part)), **getattr(part, "__dict__", {})}


def _all_parts(estimator: Any) -> list[Any]:
    """The estimator, followed by every estimator and splitter that is nested in it.

    These include pipeline steps, ensemble members and the choices in a parameter grid.
    """
    parts, seen, queue = [], set(), [estimator]
    for value in queue:  # the list grows during the loop
        if id(value) in seen or isinstance(value, type | str):
            continue
        seen.add(id(value))
        if ismethod(value):  # as in FunctionTransformer(pca.transform)
            queue.append(value.__self__)
        elif isinstance(value, Mapping | list | tuple):
            queue += value.values() if isinstance(value, Mapping) else value
        elif hasattr(value, "fit") or hasattr(value, "split"):
            parts.append(value)
            queue += _parameters(value).values()
    return parts


def _is_fitted(part: Any) -> bool:
    """Whether this part of an estimator holds anything that it learned from data."""
    parameters = part.get_params(deep=False) if hasattr(part, "get_params") else {}
    for name, value in getattr(part, "__dict__", {}).items():
        if name.endswith("_") and name[0] != "_" and name not in parameters and value is not None:
            return True  # scikit-learn's convention for a learned attribute, such as coef_
    # `__sklearn_is_fitted__` can be true although nothing was learned. That happens for a stateless
    # step, and for a pipeline that ends in a stateless step. So the method is trusted only for a
    # part that has no nested parts and that requires fitting.
    if not hasattr(part, "__sklearn_is_fitted__") or len(_all_parts(part)) > 1:
        return False
    requires_fit = not hasattr(part, "__sklearn_tags__") or part.__sklearn_tags__().requires_fit
    return bool(requires_fit and part.__sklearn_is_fitted__())


def _refuse_fitted(name: object, estimator: Any) -> None:
    """Refuse an estimator if a part stays fitted after cloning. It may have seen the test rows."""
    if fitted := list(filter(_is_fitted, _all_parts(_clone(estimator)))):
        raise InputError(
            f"In {quoted(name)}, {type(fitted[0]).__name__} is still fitted after cloning, so it"
            " may know the test rows. Give it unfitted and unfrozen, or say ",
            Option("pretrained", True),
            " if it never saw any of these rows.",
        )


def _seeded_clone(estimator: Any, seed: int) -> Any:
    """A clone of the estimator in which every random part is seeded.

    A part is random if it has a parameter such as `random_state`. The first random part gets `seed`
    itself. Each of the others gets a different number derived from `seed`, so that the members of
    an ensemble are not identical.
    """
    model, parts_seeded = _clone(estimator), 0
    # Some parts, such as a FrozenEstimator, return themselves when they are cloned. Such a part is
    # still the user's own object, so its seed must not be changed.
    original_ids = set(map(id, _all_parts(estimator)))
    for part in _all_parts(model):
        names = [name for name in _SEED_PARAMETERS if name in _parameters(part)]
        if names and id(part) not in original_ids:
            part_seed = (
                stream(seed, "estimator", parts_seeded).getrandbits(31) if parts_seeded else seed
            )
            parts_seeded += 1
            if hasattr(part, "set_params"):
                part.set_params(**dict.fromkeys(names, part_seed))
            else:
                vars(part).update(dict.fromkeys(names, part_seed))
    return model


def _routes_groups(model: Any) -> bool:
    """Whether any part of the model requests `groups` through scikit-learn's metadata routing."""
    with suppress(AttributeError, NotImplementedError):  # not every estimator can route
        return bool(model.get_metadata_routing().consumes("fit", ["groups"]))
    return False


def _keywords_for_groups(model: Any) -> list[str]:
    """The keywords, such as "search__groups", by which `fit` takes groups if routing is off."""
    if hasattr(model, "named_steps"):
        return [
            f"{name}__{key}" for name, step in model.steps for key in _keywords_for_groups(step)
        ]
    if not hasattr(model, "fit"):  # such as "passthrough"
        return []
    parameters = signature(model.fit).parameters
    takes_groups_in_kwargs = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    if model.fit.__module__.startswith("sklearn."):
        takes_groups_in_kwargs = model.fit.__qualname__ in _FITS_THAT_TAKE_GROUPS
    return ["groups"] if takes_groups_in_kwargs or "groups" in parameters else []


def _fit_with_groups(model: Any, X: Any, y: Any, groups: Any) -> None:
    """Fit the model, and pass `groups` to the parts that take them, with routing on or off."""
    is_routed, sklearn = _routes_groups(model), sys.modules.get("sklearn")
    keywords = ["groups"] if is_routed else _keywords_for_groups(model)
    with sklearn.config_context(enable_metadata_routing=is_routed) if sklearn else nullcontext():
        model.fit(X, y, **dict.fromkeys(keywords, groups))
