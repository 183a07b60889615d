"""What each test concludes about one simulated world: the rows behind the error-rate tables."""

from worlds import world

from luckiest import audit, sharpe_report


def outcomes(kind, seed, *, edge=0.0, **options):
    sweep = world(kind, seed, edge=edge)
    report = audit(sweep, blocks=10, metric="sharpe", search="fixed", seed=seed, **options)
    found, alone = report.comparison, sharpe_report(sweep[0])
    has_trades = alone.sharpe is not None
    truth = edge if report.winner == "v00" else 0.0
    return {
        "deflated": report.sharpe.deflated > 0.95,
        "classic deflated": report.sharpe.deflated_iid > 0.95,
        "interval": has_trades and alone.low <= edge <= alone.high,
        "classic interval": has_trades
        and abs(alone.sharpe - edge) <= 1.96 * alone.standard_error_iid,
        "PBO": report.verdict.selection,
        "SPA (edge)": report.verdict.edge,
        "Reality Check": found.reality_check_pvalue <= 0.05,
        "Romano-Wolf": bool(found.significant),
        "set": "v00" in found.confidence_set,
        "winner interval": found.winner.low <= truth <= found.winner.high,
        "corrected too high": found.winner.corrected > truth,
    }


def near_copy_outcomes(seed, *, variants=616, edge=0.0):
    report = sharpe_report(world("near-copies", seed, variants=variants, edge=edge), search="fixed")
    return {"deflated": report.deflated > 0.95, "classic deflated": report.deflated_iid > 0.95}


def shares(rows):
    rows = list(rows)
    return {key: sum(row[key] for row in rows) / len(rows) for key in rows[0]}
