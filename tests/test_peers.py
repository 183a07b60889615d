"""Agreement with other libraries where the definitions are the same (the `peers` extra)."""

import pytest
from worlds import world

from luckiest import CombinatorialPurgedCV, compare, cscv, sharpe
from luckiest._numerics._longrun import block_length

np, holdout, skfolio, arch = (
    pytest.importorskip(name) for name in ("numpy", "holdout", "skfolio", "arch.bootstrap")
)

SWEEP = world("left-skewed", 0, variants=20, periods=1200, edge=0.08)
MATRIX = np.array(SWEEP).T


def test_pbo_and_logits():
    ours = cscv(SWEEP, blocks=12, metric="sharpe")
    theirs = holdout.probability_of_backtest_overfitting(MATRIX, n_blocks=12)
    assert ours.pbo == pytest.approx(theirs.pbo)
    assert sorted(ours.logits) == pytest.approx(sorted(theirs.logits))
    assert sorted(ours.oos_scores) == pytest.approx(sorted(theirs.out_of_sample))


def test_sharpe_inference():
    ours, theirs = sharpe.sharpe_report(SWEEP), holdout.deflate_trials(MATRIX, n_trials=20)
    assert (ours.deflated_iid, ours.psr_iid) == pytest.approx(
        (theirs.deflated, theirs.probabilistic)
    )
    best, shape = SWEEP[int(ours.best[1:])], {"skewness": ours.skewness, "kurtosis": ours.kurtosis}
    ratios = [row.sharpe for row in ours.table]
    assert ours.deflated_iid == pytest.approx(
        skfolio.measures.deflated_sharpe_ratio(np.array(best), ratios)
    )
    assert ours.psr_iid == pytest.approx(
        skfolio.measures.probabilistic_sharpe_ratio(np.array(best))
    )
    assert ours.min_track_record_iid == pytest.approx(
        holdout.minimum_track_record_length(ours.sharpe, **shape)
    )
    monthly = sharpe.sharpe_report(best, annualise=12)
    assert monthly.lo_sharpe == pytest.approx(holdout.autocorrelation_adjusted_sharpe(best, 12))
    pvalues = [row.pvalue for row in ours.table]
    assert [row.holm for row in ours.table] == pytest.approx(
        holdout.adjust_pvalues(pvalues, "holm")
    )


def test_block_length():
    for series in world("AR(1) 0.3", 0, variants=5, periods=3000):
        assert block_length(series) == pytest.approx(holdout.optimal_block_length(series), rel=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_bootstrap_tests_on_normal_data(seed):
    sweep = world("normal", seed, variants=8, periods=4000, edge=0.03)
    matrix, options = np.array(sweep).T, {"n_bootstrap": 3000, "block_length": 1, "seed": 0}
    rows = sorted(
        (ours := compare(sweep, resamples=2999, block_length=1)).table, key=lambda row: row.name
    )
    close = {"abs": 0.045}  # three and a half standard errors of a difference, at p = 0.5
    assert ours.spa_pvalue == pytest.approx(
        holdout.superior_predictive_ability(matrix, **options).consistent, **close
    )
    assert ours.reality_check_pvalue == pytest.approx(
        holdout.reality_check(matrix, **options).pvalue, **close
    )
    assert [row.adjusted_pvalue for row in rows] == pytest.approx(
        holdout.romano_wolf(matrix, **options).adjusted_pvalues, **close
    )
    # Our confidence set compares each variant with the best, and theirs takes the widest of all
    # gaps. The two methods are the same for a pair, so the peer checks each pair's studentised gap.
    for first in range(0, 8, 2):
        pair = matrix[:, first : first + 2]
        table = compare(sweep[first : first + 2], resamples=2999, block_length=1).table
        theirs = arch.MCS(
            -pair / pair.std(axis=0), size=0.1, reps=3000, block_size=1, method="R", seed=0
        )
        theirs.compute()
        pvalues = [row.confidence_set_pvalue for row in sorted(table, key=lambda row: row.name)]
        assert pvalues == pytest.approx(list(theirs.pvalues.sort_index()["Pvalue"]), **close)


@pytest.mark.parametrize(("horizon", "embargo"), [(0, 0), (3, 0), (2, 4)])
def test_cpcv(horizon, embargo):
    from skfolio.model_selection import CombinatorialPurgedCV as Theirs

    ours, theirs = (
        CombinatorialPurgedCV(6, 2, horizon=horizon, embargo=embargo, times=False),
        Theirs(6, 2, horizon, embargo),
    )
    expected = [(list(train), list(np.concatenate(tests))) for train, tests in theirs.split(MATRIX)]
    assert [(list(train), list(test)) for train, test in ours.split(MATRIX)] == expected
    assert ours.paths == list(map(tuple, theirs.recombined_paths.T))
