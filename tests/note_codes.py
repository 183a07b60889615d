"""What each code of a `Note` means, for the table of note codes in docs/reference.md.

A reader looks up one code at a time, so each entry must make sense alone. It must also cover every
place in the source that makes a note with that code. `test_reference.py` checks that the source and
this table have the same codes.
"""

NOTE_CODES = {
    # Reading the input
    "ambiguous-dates": (
        "The dates can be read day first or month first, as 01/02/2024 can. The rows have the same"
        " order either way, so they were read without their dates. To use the dates, give the"
        " option `dayfirst` or `monthfirst`."
    ),
    "blank-rows": (
        "Empty rows between the rows of data were skipped. The table has no times or row numbers"
        " to show whether they stand for missing periods."
    ),
    "calendar": "The option `calendar` added a row of missing cells for each date that had no row.",
    "capital": (
        "The values were read as profits in money. Each return is the period's profit divided by"
        " the previous balance, and the balance starts at `capital`."
    ),
    "closed-trades": (
        "The data books each trade's profit only when the trade closes, which hides the losses of"
        " open trades. So the true drawdown is deeper than reported, and the true Sharpe ratio may"
        " be lower."
    ),
    "costs": (
        "The list of trades has columns of costs, such as commissions, which were subtracted from"
        " each trade's profit."
    ),
    "costs-not-applied": (
        "The table has a column of costs, such as commissions, which was not subtracted. Unless"
        " the profits or returns are already net of those costs, the report overstates performance."
    ),
    "cumulative": (
        "The values were read as running totals, as the option `cumulative` asked, and were"
        " converted to one value per period. A first row of 0 is taken as the starting point, and"
        " not as a period."
    ),
    "date-range": (
        "Periods before `start` or after `end` (`--from` and `--to`) were left out. For a"
        " portfolio, this code can also mean that the returns end before the weights do, so the"
        " last rows of weights earn nothing."
    ),
    "decimal-comma": "The comma was read as the decimal mark, so 0,5 means 0.5.",
    "dropped-rows": (
        "Periods were dropped because a return, a price, a benchmark or the risk-free rate was"
        " missing in them. The message says which. If a row of prices is dropped, the next return"
        " is measured from the last row that was kept."
    ),
    "dropped-variants": (
        "Variants with any missing cell were dropped, as the option `missing` asked. They still"
        " count as trials."
    ),
    "excluded": (
        "Columns were left out because you excluded them, or selected other columns. They do not"
        " count as trials."
    ),
    "exit-rows": (
        "The list of trades has separate rows for entries and exits. Each trade was read once,"
        " from its exit row."
    ),
    "export": (
        "The input was recognised as the export of a known tool, such as a backtester, and was"
        " read in that tool's format. The message names the tool."
    ),
    "filled": "Missing cells were filled with 0.",
    "flows": (
        "The deposits and withdrawals in the column that `flows` names were removed from each"
        " change in equity, so they do not count as gains or losses."
    ),
    "header-rows": (
        "The table has several header rows, which were joined to make one name for each column."
    ),
    "ignored-columns": (
        "Some columns were not used. In a table of returns, they hold times, row numbers or text."
        " In a table for the promotion gates, their headers were not recognised, so check them for"
        " misspellings."
    ),
    "ignored-files": (
        "Some entries in a folder were skipped, because they are not .csv, .tsv or .txt files."
        " When freqtrade's results are read, the skipped files are those that hold no backtest"
        " result."
    ),
    "joined": (
        "The rows of each day, week or month were combined into one period, as the option `every`"
        " asked. The message also says if missing cells in those rows were counted as 0."
    ),
    "log-returns": "Log returns were converted to simple returns.",
    "long-form": (
        "The table was read in long form, in which each row holds one variant's value at one time."
        " The message says which columns gave the names and the values."
    ),
    "long-short": (
        "The risk-free rate was not subtracted from some series, because they are long-short"
        " returns or are already excess returns. The option `long_short` names such series."
    ),
    "month-grid": (
        "A table with a row for each year and a column for each month was read as one series of"
        " monthly returns."
    ),
    "no-header": "The file has no header row, so its columns were named by their position.",
    "no-trades": (
        "Some of freqtrade's backtests made no trade, so they have no returns to analyse. They"
        " still count as trials."
    ),
    "not-trades": (
        "A list of trades has rows that are not closed trades, such as deposits or open positions."
        " Those rows were left out."
    ),
    "own-history": (
        "The variants have returns for different periods. Each variant is judged on the periods"
        " that it has, as the option `missing` asked."
    ),
    "percent": "Values in percent were divided by 100 to make fractions.",
    "positions": (
        "The returns were computed from positions or portfolio weights. Each position is set at"
        " the end of its period, so it first earns the next period's return. The message gives the"
        " trading cost that was charged."
    ),
    "prices": (
        "Prices or equity values were converted to returns. Each return is measured from the last"
        " known price."
    ),
    "rate-mismatch": (
        "The number of periods per year that the dates imply differs from `annualise`. The annual"
        " figures still use `annualise`, so check that it is right."
    ),
    "rate-in-alpha": (
        "At least one benchmark is a long-short or excess return, but no risk-free rate was"
        " subtracted from the variants. Unless the variants are excess returns too, their alpha"
        " includes the risk-free rate. To remove it, give `risk_free_column`."
    ),
    "rate-off-benchmarks": (
        "The risk-free rate was subtracted from two or more benchmarks. That is right for an"
        " index, but wrong for a long-short factor such as SMB. Name any such factor in"
        " `long_short`."
    ),
    "read": (
        "The message says which values were read and gives a summary of them, so that you can"
        " check it against your backtester's own report."
    ),
    "reordered": (
        "The rows were not in order from oldest to newest, so they were put in that order."
    ),
    "risk-free": (
        "A risk-free rate was subtracted from the returns, so the analysis is of excess returns."
    ),
    "ruined": (
        "Some variants lost all their capital. They stay in the data, and still count as trials."
    ),
    "skipped-lines": (
        "Lines outside the table, such as a title or a footer, were skipped. In a table of"
        " candidates for the promotion gates, the skipped lines are rows that summarise the other"
        " rows, such as an average."
    ),
    "table": (
        "The file holds several tables, and only the one that the option `table` chose was read."
    ),
    "weights-end-early": (
        "The returns continue long after the portfolio's last row of weights, so that last"
        " portfolio is held to the end with no rebalancing. If the backtest ends at the last"
        " weights, end the returns there too."
    ),
    "weights-moved": (
        "Some portfolio weights are dated on a day that has no returns, such as a weekend or a"
        " holiday. They were treated as set at the previous close."
    ),
    # Sharpe ratios
    "assumed-moments": (
        "A Sharpe ratio was given as a number, without the skewness, kurtosis or autocorrelation"
        " of its returns. Each missing figure was set to its value for independent, normal returns."
        " Real returns often give a larger standard error."
    ),
    "assumed-variance": (
        "Deflating a Sharpe ratio needs the variance of all the trials' Sharpe ratios, which is"
        " unknown here. It was assumed to equal the sampling variance of the ratio being tested."
    ),
    "bonferroni-only": (
        "The p-value has only Bonferroni's adjustment for multiple testing. The Holm and"
        " Benjamini-Yekutieli adjustments need the results of the other trials, and too few of"
        " those results are available."
    ),
    "few-periods": (
        "There are fewer than 30 periods, so the standard errors and tests of the Sharpe ratio are"
        " rough approximations."
    ),
    "few-trades": (
        "The winner is out of the market most of the time, and its result comes from fewer than 30"
        " periods. Its confidence interval is widened for that reason, but so small a sample may"
        " not show how much the strategy can lose."
    ),
    "infinite-score": (
        "A variant has gains and no loss, so its Sortino and Omega ratios are infinite. In a PBO"
        " report, the note means that a variant has no loss in the in-sample or out-of-sample half"
        " of some split. The variant ranks highest in that half, and any average that includes its"
        " score is undefined."
    ),
    "looks-annual": (
        "The option `sharpe` takes a ratio per period, but the value given is above 0.5 in"
        " absolute value, which is very high for one period. If the ratio is annual, give it as"
        " `annual_sharpe`."
    ),
    "no-lo-sharpe": (
        "The report has no `lo_sharpe`, the Sharpe ratio annualised by the method of Lo (2002)."
        " The estimated autocorrelations are so negative that his formula has no valid value."
    ),
    "no-variation": (
        "Some returns are constant, so their Sharpe ratio is undefined. A variant that is constant"
        " throughout cannot win or be tested. In PBO, a variant may be constant in just the"
        " in-sample or out-of-sample half of a split. Its score in that half is then 0, or 1 for"
        " the Omega ratio. A candidate for promotion that is constant in Pass A or Pass B gets a"
        " Sharpe ratio of 0 in that pass."
    ),
    "not-positive": (
        "The Sharpe ratio is zero or negative. So no haircut for multiple testing is given, and"
        " there is no minimum track record length, because no length would make the ratio"
        " significant."
    ),
    "one-period": (
        "A single period's return accounts for most of the winner's variance. Check that this"
        " return is not a data error."
    ),
    "one-trial": (
        "Only one trial was counted, so the Sharpe ratio was not deflated for multiple testing. If"
        " the strategy is the best of several that you tried, give their number as `trials`."
    ),
    "ruin": "One period has a return of -100% or worse, so the maximum drawdown is 100%.",
    "scale-unknown": (
        "The values look like percent and their unit was not stated, so the maximum drawdown was"
        " not computed. Give the option `percent` if they are in percent, or `returns` if they are"
        " fractions."
    ),
    "steady-as-cash": (
        "A variant's mean return per period exceeds its standard deviation, so it may be an"
        " interest rate and not a strategy. If it is a rate, name it in `risk_free_column` or"
        " `exclude`."
    ),
    # PBO and the replay
    "all-splits": (
        "The option `sampled_splits` asked for at least as many splits as exist. So PBO was"
        " computed from all the splits, and not from a sample."
    ),
    "common-part": (
        "The variants cover different periods, but PBO and the walk-forward replay need a common"
        " history. So they use only some of the variants and periods, chosen to make the largest"
        " table of consecutive periods with no missing returns. Only each variant's longest"
        " unbroken run of returns is considered. The message says how many variants and periods"
        " were used."
    ),
    "duplicates": (
        "Some variants are exact copies of another variant, and were kept. A winner cannot beat"
        " its own copies out of sample, which lowers its rank and raises PBO."
    ),
    "few-blocks": (
        "With fewer than 8 blocks, PBO can take only a few values, so its p-value is coarse and"
        " seldom small. Use 8 blocks or more."
    ),
    "few-draws": (
        "With fewer than 19 draws from PBO's null distribution, its p-value cannot be as low as"
        " 0.05. Raise `null_draws`."
    ),
    "few-variants": (
        "With fewer than 10 variants, the winner's out-of-sample rank can take only a few values,"
        " so PBO is coarse."
    ),
    "gap": (
        "The first `gap` periods of every block were left out of the splits from which PBO is"
        " computed. The best variant on the whole history is still chosen with those periods"
        " included."
    ),
    "no-choice": (
        "No two variants share enough periods to be compared, so the audit has no PBO and no"
        " walk-forward replay."
    ),
    "no-neighbours": (
        'The walk-forward replay left out the selection rule "neighbourhood", because too few'
        " variants have a neighbour on the grid of parameters. Two variants can be neighbours only"
        " if all their non-numeric parameters are the same."
    ),
    "not-yet-varied": (
        "In the walk-forward replay, a selection rule can choose a variant only if the variant's"
        " past returns vary. Some variants had constant returns in the periods used for the first"
        " choice, so they could not be chosen then."
    ),
    "short-blocks": (
        "The blocks for PBO are short, so a small p-value for PBO may overstate the evidence. A"
        " block needs at least 10 periods. If the returns are serially dependent over k periods, it"
        " also needs at least 2k. Use fewer blocks."
    ),
    "trim-scope": (
        "This note follows `trimmed` in an audit. The periods that were dropped to make equal"
        " blocks are left out of PBO only. The audit's other figures include them."
    ),
    "trimmed": (
        "PBO needs blocks of equal length, so the periods left over were dropped. The option"
        " `trim` says whether the oldest or the newest periods are dropped."
    ),
    # The search, the holdout and the ledger
    "adaptive-search": (
        "An optimiser chose the variants in the light of earlier results, or appears to have done"
        " so. Deflation assumes that the trials were fixed in advance, so the report has no"
        " deflated Sharpe ratio. Test the winner on a holdout (`unseen` or a `Ledger`), or with"
        " `rerun_search`."
    ),
    "ledger-sweep": (
        "The message says which of the ledger's sweeps was read, and how many complete trials it"
        " has. Pruned, failed and unfinished trials, and those of the ledger's other sweeps, count"
        " as trials too."
    ),
    "no-newer-periods": (
        "The winner was recorded in the ledger after the holdout was spent, which means that a"
        " test on the holdout had passed or had shown its figures. So the winner can be tested only"
        " on newer periods, and there are fewer than the 20 that a test needs."
    ),
    "pick-saw-holdout": (
        "The variant that you named in `pick` is not the best one in sample, so the holdout may"
        " have guided your choice. Its p-value on the holdout is therefore corrected for all the"
        " trials, but its forecast is not."
    ),
    "repeated-looks": (
        "The ledger's holdout has now been used to test more than one choice of strategy. The"
        " p-value is corrected for the repeated tests. The forecast cannot be corrected, so it"
        " tends to be too high."
    ),
    "same-score": (
        "In `rerun_search`, the search got the same score on every scrambled market as on the real"
        " one. Either the best rule simply holds the market, or the search ignores the returns that"
        " are passed to it and reads its own data."
    ),
    "search-overruled": (
        "The data's source says that an optimiser chose the variants, but you gave"
        ' `search="fixed"`. If an optimiser did choose them, the test for an edge is not valid.'
    ),
    "unseen-gap": (
        "Holdout periods next to the in-sample periods were left out of the test, as an embargo,"
        " because serial dependence can carry across the boundary."
    ),
    "unseen-not-covered": (
        "The ledger has a holdout, but this sweep's returns cover none of the holdout's periods."
        " So the sweep has no out-of-sample test."
    ),
    "unseen-spent": (
        "This report shows figures from the ledger's holdout, so the holdout is now spent. A trial"
        " that is recorded from now on can be tested only on newer periods. By contrast,"
        " `Ledger.check` gives only a pass or a fail, and a fail does not spend the holdout."
    ),
    "unseen-trials": (
        "Some trials are unseen in the sense that their returns are missing from the data: there"
        " were more trials than there are variants. The test for an edge and the forecast are"
        " corrected for the missing trials, on the assumption that they resemble the variants in"
        " the data."
    ),
    "windows-seen": (
        "The audit did not use the windows `tail` and `cascade` as out-of-sample tests. One cause"
        " is that an optimiser saw those periods while it searched. With a ledger, there are two"
        " more: the holdout was already spent, or the audit did not test the holdout and so must"
        " keep it hidden."
    ),
    "winner-without-windows": (
        "The audit is of the variant that is best when the test windows `tail` and `cascade` are"
        " left out. Another variant is best on all the in-sample periods. To audit that one"
        " instead, name it in `pick`."
    ),
    # The test for an edge
    "alpha": (
        "Each variant is judged by its alpha, which is its return minus its beta times the"
        " benchmark's return. To earn only the alpha, you would have to hedge the beta."
    ),
    "benchmark-lags": (
        "Some variants are correlated with a benchmark's earlier returns, as happens with stale"
        " prices or a timing rule. So each beta is the sum of the slopes on that benchmark's"
        " current and lagged returns."
    ),
    "cash-benchmark": (
        "The benchmark's returns are never negative or are constant, like an interest rate. So the"
        " benchmark is subtracted in full from each variant, and no beta is estimated."
    ),
    "corrected-t": (
        "A quarter or more of the winner's mean return or alpha could be a statistical bias. For"
        " example, a rule that buys more as the price falls shows a spurious alpha even on a random"
        " walk, if its beta is fitted on the whole history. The test deducts the suspect part of"
        " the mean, so its t statistic is lower than the textbook one."
        " See [the method](methods/edge.md#trading-rules)."
    ),
    "few-bootstrap-blocks": (
        "The history holds fewer than 10 bootstrap blocks, so the tests have little power and"
        " their p-values are rough."
    ),
    "few-resamples": (
        "The bootstrap has so few resamples that no p-value can be as low as `significance`. Raise"
        " `resamples`."
    ),
    "hidden-beta": (
        "The winner's returns look as if profit is booked only when a trade closes, which hides"
        " their beta. So the test assumes the highest beta that their volatility permits. For a"
        " more powerful test, give returns that are marked to market."
    ),
    "higher-mean": (
        "Each variant is judged by its return minus the benchmark's return, with no adjustment for"
        " beta. So a variant can beat the benchmark merely by taking more risk."
    ),
    "history-ended": (
        "The winner's returns end before the last period of the data. Its forecast starts where"
        " its own returns end, and not at that last period."
    ),
    "never-lost": (
        "The winner was not tested, because it has almost no losses, and such a record does not"
        " show how large a loss can be. If the returns are those of closed trades, mark the open"
        " positions to market."
    ),
    "no-drift": (
        "The forecast normally lets the true Sharpe ratio change over the years, but the"
        " backtest's length in years is unknown. So the forecast assumes that the ratio never"
        " decays, which is too optimistic. Give dates, or `annualise`."
    ),
    "no-lead": (
        "Every variant's alpha or active return is constant, as it is for a copy of the benchmark."
        " No variant can be tested, so the benchmark itself is reported as the winner."
    ),
    "short-history": (
        "Some variants have too few in-sample periods to be analysed, so they were left out. They"
        " still count as trials. The message gives the number of periods needed."
    ),
    "too-good": (
        "The winner's annual Sharpe ratio, or that of its alpha or active return, is clearly above"
        " `extreme_sharpe` in absolute value. Look for look-ahead, missing costs or stale prices"
        " before you rely on any figure."
    ),
    "untested": (
        "Some variants have no p-value. Either they have almost no losses, so their record does"
        " not show how large a loss can be, or their alpha or active return is constant."
    ),
    # The audit's checks on the winner
    "asset-list": (
        "Simply holding the asset that the winner trades, or all the assets in equal weights,"
        " explains over a third of the winner's edge. The edge may come from the choice of assets,"
        " as with survivorship bias, and not from the trading rule."
    ),
    "few-periods-decide": (
        "Over half of the winner's in-sample gain, before compounding, comes from its best five"
        " periods, and those five returns are unusually large. Check that they are real."
    ),
    "fell-in-holdout": (
        "The winner passes on the holdout, but its Sharpe ratio there is significantly below its"
        " in-sample ratio, even after allowing for selection bias. The edge has probably decayed."
    ),
    "lost-in-window": (
        "The winner passes the test for an edge, but the check on the windows `tail` and `cascade`"
        " failed. That check chooses the best variant on the periods outside those windows. The"
        " chosen variant's Sharpe ratio, net of any benchmark, was not positive in at least one"
        " window."
    ),
    "lost-when-late": (
        "Over half of the winner's Sharpe ratio is lost if each trade is made one period late, and"
        " the drop is significant. The signal either has look-ahead, or needs very fast trading."
    ),
    "may-have-faded": (
        "The winner passes the test for an edge, but its Sharpe ratio fell during the periods"
        " tested. The fall is nearly significant: its p-value is between `significance` and twice"
        " `significance`."
    ),
    "one-asset": (
        "One asset gives over half of the winning portfolio's gain, or over three quarters if the"
        " portfolio holds only two assets. The result may be due to that asset, and not to the"
        " trading rule."
    ),
    # The outlook and the monitor
    "faded": (
        "The winner's Sharpe ratio, or its information ratio if there is a benchmark, fell"
        " significantly during the periods tested. If that decay goes on, the winner will earn less"
        " than the forecast."
    ),
    "live-input": (
        "In `monitor`, every note on how the live returns were read has this code. The message"
        " says what was done, such as converting percent to fractions."
    ),
    "live-times-unchecked": (
        "The backtest or the live returns have no dates. So the monitor could not check that the"
        " live returns come after the backtest and have the same frequency."
    ),
    "no-gain-expected": (
        "The expected Sharpe ratio is zero or negative, so the monitor's alarm tests only whether"
        " the mean live return is below zero. The lack of an alarm is no reason to trade."
    ),
    "outlook-beyond-history": (
        "The outlook's horizon is longer than the backtest from which its paths are resampled. The"
        " future may hold worse periods than any in the backtest."
    ),
    "outlook-few-trades": (
        "The strategy is out of the market most of the time, and is active in fewer than 30"
        " periods of the backtest. Every simulated path reuses those few returns, so real losses"
        " can be much larger than simulated ones."
    ),
    "outlook-no-drawdown": (
        "The values look like percent or money, and their unit was not stated. So the outlook"
        " gives no drawdowns, and it sums the values instead of compounding them. The message names"
        " the options that state the unit."
    ),
    "unhedged": (
        "The benchmark was used only to choose the winner. The outlook simulates the winner's own"
        " returns, with no hedge against the benchmark."
    ),
    # The check for look-ahead, and the promotion gates
    "capital-unchecked": (
        "Some candidates came without their exposures, so gate 6 could not check that they stay"
        " within the capital. Their returns may rest on more leverage than you can have."
    ),
    "cuts-failed": (
        "The check for look-ahead reruns the strategy on copies of the data that end earlier. The"
        " strategy raised an error on some of those copies, so they were not checked."
    ),
    "drawdown-above-capital": (
        "A candidate's maximum drawdown is above 1, which is a loss of more than all the capital."
        " It may have been given in percent. Write 12% as 0.12."
    ),
    "named-like-summary": (
        "A row in the table of candidates is named like a summary of the other rows, but is not"
        ' one. For example, it is named "mean", but its Sharpe ratios are not the averages of the'
        " other rows' ratios. So it was judged as a candidate, and not skipped."
    ),
    "no-benchmark": (
        "A candidate was promoted without a benchmark, so market beta may explain its result."
        " Simply holding the market could pass too, if the market rose in both test windows."
    ),
    "no-evidence": (
        "Gate 3 or gate 5 could not be tested for some candidate. Gate 3 needs runs with at least"
        " 2 random seeds, and gate 5 needs at least 4 cross-validation folds with an objective. For"
        " a strategy with nothing to train, waive both gates in `rules`."
    ),
    "no-standard-error": (
        "Some candidates were given as summary figures, and their Sharpe ratios have no standard"
        " errors. To get the errors, give `pass_a_periods` and `pass_b_periods` for each candidate,"
        " and also `annualise`."
    ),
    "random-strategy": (
        "Two runs of the strategy on the same data gave different values, so it cannot be checked"
        " for look-ahead. The strategy is random, or keeps state between calls. Fix its random seed"
        " inside the function, and check it again."
    ),
    "unused-folds": (
        "The table of cross-validation folds names some candidates that have no returns, so their"
        " folds were not used."
    ),
    "waived": "Some promotion gates were not tested, because `rules` waives them.",
    "within-luck": (
        "A candidate was promoted, but its results in the two test windows are not significant at"
        " 5% after the correction for the number of trials. Noise alone can clear every gate, so"
        " test the candidate on more data."
    ),
}
