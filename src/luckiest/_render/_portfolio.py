"""Presents a winning portfolio's exposure, turnover and gain by asset, as part of the audit."""

from luckiest._audit import Attribution
from luckiest._core import Units, percent, two_digits
from luckiest._render._charts import X_IS_ZERO, Axis, Chart, Mark
from luckiest._render._document import Columns, Facts, Item
from luckiest._render._words import named

_BEST_SHOWN, _WORST_SHOWN = 9, 3  # the numbers of best and worst assets in the chart
_ASSETS_IN_SUMMARY = 3  # how many of the largest contributions are listed beside the chart
_BAR_HALF_WIDTH = 0.36  # as a share of the distance between bars


def portfolio_items(portfolio: Attribution, units: Units) -> list[Item]:
    """The chart of the gains, beside the exposure and the turnover."""
    gross, net = percent(portfolio.gross_exposure), percent(portfolio.net_exposure)
    per_year_or_period = units.each  # the words "a year", or "a period"
    turnover = two_digits(portfolio.turnover)
    facts = {
        "Mean exposure": f"{gross} gross, {net} net",
        "Turnover": f"{turnover} times capital {per_year_or_period}, buys plus sells",
    }
    if not portfolio.gains:
        return [Facts(facts)]
    # `portfolio.gains` maps each asset to its contribution to the mean return, largest first.
    formatted_gains = dict(zip(portfolio.gains, units.gains(list(portfolio.gains.values()))))
    largest = ", ".join(
        f"{named(asset)} {formatted_gains[asset]}"
        for asset in list(formatted_gains)[:_ASSETS_IN_SUMMARY]
    )
    facts["Assets ever held"] = f"{len(formatted_gains):,}"
    facts["Largest contributions"] = f"{largest} {per_year_or_period}"
    return [Columns([_chart(portfolio, units, formatted_gains)], [Facts(facts)])]


def _chart(portfolio: Attribution, units: Units, formatted_gains: dict[str, str]) -> Chart:
    """A bar for each asset. If there are many assets, only the best and the worst are shown."""
    assets, caption = list(portfolio.gains), "The contributions add up to the mean return."
    if len(assets) > _BEST_SHOWN + _WORST_SHOWN:
        assets = assets[:_BEST_SHOWN] + assets[-_WORST_SHOWN:]
        caption = f"The bars are the best {_BEST_SHOWN} assets and the worst {_WORST_SHOWN}."
    marks = [X_IS_ZERO]  # a vertical reference line at 0
    for row, asset in enumerate(assets):
        gain = portfolio.gains[asset]
        corners = [(0, -row - _BAR_HALF_WIDTH), (gain, -row + _BAR_HALF_WIDTH)]
        marks.append(
            Mark("bars", corners, "loss" if gain < 0 else "main", names=[formatted_gains[asset]])
        )
    gainers = sum(gain > 0 for gain in portfolio.gains.values())
    names = [(-row, asset) for row, asset in enumerate(assets)]
    return Chart(
        f"{gainers:,} of {len(portfolio.gains):,} assets gained, and {named(assets[0])} did best",
        caption,
        Axis(f"Contribution to the return {units.each}, after costs", is_percent=True),
        Axis("", names, (0.4 - len(assets), 0.6), is_categorical=True),
        marks,
    )
