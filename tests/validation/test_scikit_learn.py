"""The splitters inside the real libraries, and the road from an estimator to the gates."""

import pickle
import statistics
from datetime import timedelta

import pytest

from luckiest import (
    CombinatorialPurgedCV,
    InputError,
    Outcome,
    PurgedKFold,
    WalkForward,
    dual_pass,
    promote,
    sharpe_ratio,
)
from luckiest.validation import run_estimators

sklearn, pd, np = map(pytest.importorskip, ("sklearn", "pandas", "numpy"))
linear, selection, pipeline, features = (
    pytest.importorskip(f"sklearn.{name}")
    for name in ("linear_model", "model_selection", "pipeline", "feature_selection")
)

DATES = pd.date_range("2024-01-01", periods=120)
INDEX = pd.MultiIndex.from_product([list("abc"), DATES], names=["symbol", "date"])
RANDOM = np.random.default_rng(0)
TIMES = INDEX.get_level_values("date")
# The first feature is the day, so that a split can be checked whatever becomes of the index.
X = pd.DataFrame({"day": (TIMES - DATES[0]).days, "signal": RANDOM.normal(size=360)}, INDEX)
Y = 0.004 * X["signal"] + RANDOM.normal(0, 0.01, 360)
HORIZON = 3


@pytest.fixture(
    params=[
        (PurgedKFold, {"n_splits": 3}),
        (CombinatorialPurgedCV, {"n_groups": 4, "n_test_groups": 2}),
        (WalkForward, {"train": 30, "test": 30, "expanding": True}),
    ],
    ids=lambda param: param[0].__name__,
)
def watched(request):
    """Makes a splitter that records how close its training days come to its test days."""
    kind, shape = request.param
    gaps = []

    class Watched(kind):
        def split(self, X, y=None, groups=None):
            days = np.asarray(X)[:, 0]
            for train, test in super().split(X, y, groups):
                gaps.append(abs(days[train, None] - days[test]).min())
                yield train, test

    yield lambda **options: Watched(**shape, **{"horizon": HORIZON} | options)
    assert min(gaps) == HORIZON + 1


def search(cv):
    return selection.GridSearchCV(linear.Ridge(), {"alpha": [1.0]}, cv=cv, error_score="raise")


def test_grid_search(watched):
    search(watched()).fit(X, Y)
    search(watched()).fit(X.to_numpy(), Y.to_numpy(), groups=TIMES)


def test_lasso_which_strips_the_index(watched):
    linear.LassoCV(alphas=[0.1], cv=watched(times=X.index)).fit(X, Y)
    with sklearn.config_context(enable_metadata_routing=True):
        linear.LassoCV(alphas=[0.1], cv=watched()).fit(X, Y, groups=TIMES)


def test_lasso_without_the_times_is_refused():
    for cv in (PurgedKFold(3), CombinatorialPurgedCV(), WalkForward(train=30, test=30)):
        for model in (linear.LassoCV(alphas=[0.1], cv=cv), features.RFECV(linear.Ridge(), cv=cv)):
            with pytest.raises(InputError, match="found no times"):
                model.fit(X, Y)
    with pytest.raises(InputError, match="needs times="):
        next(PurgedKFold(3, horizon=timedelta(3), times=False).split(X))


def test_feature_elimination(watched):
    features.RFECV(linear.Ridge(), cv=watched()).fit(X, Y, groups=TIMES)
    features.RFECV(linear.Ridge(), cv=watched(times=X.index)).fit(X, Y)


def test_nested_cross_validation(watched):
    def nested(inner, *data, **options):
        outer = PurgedKFold(2, horizon=HORIZON)
        selection.cross_val_score(inner, *data, cv=outer, error_score="raise", **options)

    arrays, ends = (X.to_numpy(), Y.to_numpy()), TIMES + timedelta(HORIZON)
    nested(search(watched()), X, Y)
    by_ends = watched(horizon=0, times=TIMES, label_ends=ends)
    nested(search(by_ends), *arrays, groups=TIMES, params={"groups": TIMES})
    with sklearn.config_context(enable_metadata_routing=True):
        nested(linear.LassoCV(alphas=[0.1], cv=watched()), *arrays, params={"groups": TIMES})


def test_skfolio(watched):
    folio = pytest.importorskip("skfolio.model_selection")
    from skfolio.optimization import InverseVolatility

    returns = Y.unstack("symbol")
    returns.insert(0, "day", np.arange(120.0))
    cv = watched()
    assert np.isfinite(selection.cross_val_score(InverseVolatility(), returns, cv=cv)).all()
    if not isinstance(cv, CombinatorialPurgedCV):  # skfolio joins one path, and these are several
        portfolio = folio.cross_val_predict(InverseVolatility(), returns, cv=cv)
        first = 30 if isinstance(cv, WalkForward) else 0
        assert list(pd.DatetimeIndex(portfolio.observations)) == list(DATES[first:])


PASSES = dual_pass(X, tail="2024-04-01..2024-04-29", cascade="2024-02-01..2024-02-20", horizon=1)


def trade(predictions, rows):
    return np.sign(predictions) * Y.iloc[rows] / 3


def evidence(estimator, data=X, labels=Y, **options):
    options = {"to_returns": trade, "annualise": 365, "seeds": 1} | options
    return run_estimators(estimator, data, labels, PASSES, **options)[0]


def by_hand(train, test):
    """The daily returns, and the score."""
    model = linear.Ridge().fit(X.iloc[train], Y.iloc[train])
    daily = trade(model.predict(X.iloc[test]), test).groupby("date").sum()
    return daily, model.score(X.iloc[test], Y.iloc[test])


def test_an_estimators_evidence_and_paths_match_a_loop_written_by_hand():
    cv = CombinatorialPurgedCV(4, 2, horizon=1)
    found = evidence(linear.Ridge(), splitter=cv)
    for sharpe, split in (
        (found.pass_a_sharpe, PASSES.pass_a),
        (found.pass_b_sharpe, PASSES.pass_b),
    ):
        daily, _ = by_hand(split.train, split.test)
        assert sharpe == pytest.approx(sharpe_ratio(list(daily), annualise=365))

    rows = np.array(PASSES.pass_a.train)
    folds = [by_hand(rows[train], rows[test]) for train, test in cv.split(X.iloc[rows])]
    scores = pd.DataFrame([(daily.mean() / daily.std(), score) for daily, score in folds])
    assert found.fold_correlation == pytest.approx(scores.corr("spearman")[0][1])
    groups = np.array_split(DATES[:90], 4)
    expected = [
        sharpe_ratio(
            [x for at, days in zip(path, groups) for x in folds[at][0][days]], annualise=365
        )
        for path in [(0, 0, 1, 2), (1, 3, 3, 4), (2, 4, 5, 5)]
    ]
    assert found.path_sharpes == pytest.approx(expected)
    report = promote([found])
    middle, worst = statistics.median(expected), min(expected)
    assert [report.table[0][key] for key in ("path_median", "path_worst")] == pytest.approx(
        [middle, worst]
    )
    assert "CPCV worst" in str(report) and f"{worst:.2f}" in str(report)
    assert "CPCV" not in str(promote([evidence(linear.Ridge(), splitter=PurgedKFold(4))]))


def test_every_kind_of_data_gives_the_same_evidence():
    polars, sparse = pytest.importorskip("polars"), pytest.importorskip("scipy.sparse")
    model = linear.LinearRegression(tol=1e-12)
    expected = evidence(model).pass_b_sharpe
    for data in (X.to_numpy(), X.to_numpy().tolist(), polars.from_pandas(X), sparse.coo_array(X)):
        assert evidence(model, data, list(Y)).pass_b_sharpe == pytest.approx(expected)


def test_each_run_fits_a_fresh_and_seeded_copy():
    seen = []

    class Spy(linear.Ridge):
        def fit(self, X, y):
            seen.append((self.random_state, hasattr(self, "coef_")))
            return super().fit(X, y)

    mine = pipeline.make_pipeline(Spy(random_state=99)).fit(X, Y)
    before = mine[0].coef_.copy()
    assert evidence(mine, seeds=[7, 8]).name == "Pipeline"
    assert seen[1:] == [(7, False), (8, False)] * 2
    assert mine[0].random_state == 99 and list(mine[0].coef_) == list(before)


def test_probabilities_exposures_and_a_search_inside():
    def bet(probabilities, rows):
        positions = (2 * probabilities[:, 1] - 1) / 3
        return Outcome(positions * Y.iloc[rows], positions)

    inner = selection.GridSearchCV(linear.LogisticRegression(), {}, cv=PurgedKFold(2, times=TIMES))
    options = {"to_returns": bet, "method": "predict_proba", "groups": TIMES}
    found = evidence({"odds": inner}, X.to_numpy(), (Y > 0).to_numpy(), **options)
    assert 0 < found.gross_exposure < 1 and promote([found]).candidates[0].capital_checked


def test_the_work_can_go_to_another_process():
    from concurrent.futures import ThreadPoolExecutor

    class Pickling(ThreadPoolExecutor):
        def submit(self, *call):
            return super().submit(*pickle.loads(pickle.dumps(call)))

    with Pickling(1) as executor:
        assert evidence(linear.Ridge(), executor=executor) == evidence(linear.Ridge())


def test_mistakes_are_named():
    with pytest.raises(InputError, match="not an estimator"):
        evidence(linear.Ridge)
    with pytest.raises(InputError, match="y has 359 rows"):
        evidence(linear.Ridge(), X, Y[1:])
    with pytest.raises(InputError, match="2 values for 87 test rows at 29 distinct times"):
        evidence(linear.Ridge(), to_returns=lambda predictions, rows: [0.0, 0.01])
