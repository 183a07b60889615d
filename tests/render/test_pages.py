"""Pages in a real browser: nothing overlaps or is clipped (the `browser` extra, and Chromium)."""

import runpy
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from worlds import world

from luckiest import audit, compare, cscv, sharpe_report
from luckiest.data._article import article_sweep

FAULTS = """() => {
  const faults = [], box = element => element.getBoundingClientRect();
  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push("the page scrolls sideways");
  for (const element of document.querySelectorAll("h1, h2, p, li, dt, dd, td, th, figure, div"))
    if (element.scrollWidth > element.clientWidth + 1)
      faults.push("overflows: " + element.textContent);
  for (const row of document.querySelectorAll(".charts")) {
    const last = box(row.lastElementChild);
    if (last.right < box(row).right - 1) faults.push("part of a row stands empty");
  }
  for (const plot of document.querySelectorAll(".plot")) {
    const frame = box(plot), labels = [...plot.querySelectorAll("text")];
    for (const element of plot.querySelectorAll("text, circle, polyline, line, rect")) {
      const a = box(element);
      if (a.left < frame.left - 1 || a.right > frame.right + 1
          || a.top < frame.top - 1 || a.bottom > frame.bottom + 1)
        faults.push("clipped: " + element.outerHTML.slice(0, 80));
    }
    labels.forEach((one, at) => labels.slice(at + 1).forEach(other => {
      const a = box(one), b = box(other);
      if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        faults.push("overlap: " + one.textContent + " and " + other.textContent);
    }));
  }
  return faults;
}"""


def long_names():
    days = [datetime(2024, 1, 1) + timedelta(day) for day in range(400)]
    sweep = world("correlated 0.9", 0, periods=400)
    return {"date": days} | {f"{'a_very_long_name_' * 8}{i}": s for i, s in enumerate(sweep)}


def dual_pass_example():
    return runpy.run_path(str(Path(__file__).parents[2] / "examples/dual_pass.py"))["main"]()


WINDOWS = {"tail": "2024-12-01..2025-01-31", "cascade": "2024-03-01..2024-04-30"}
REPORTS = {
    "article": lambda: audit(article_sweep("edge"), blocks=10, metric="sharpe", annualise=252),
    "long names": lambda: audit(long_names(), blocks=8, metric="sharpe", annualise=365, **WINDOWS),
    "tiny means": lambda: cscv(
        [[x / 1e5 for x in s] for s in world("normal", 0)], blocks=8, metric="mean"
    ),
    "sharpe": lambda: sharpe_report(long_names()),
    "compare": lambda: compare(long_names()),
    "passes": dual_pass_example,
}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("name", REPORTS)
def test_nothing_overlaps_is_clipped_or_is_fetched(name, browser):
    html, requests = REPORTS[name]().to_html(), []
    for width, scheme in [(1100, "light"), (340, "dark")]:
        page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
        page.on("request", lambda request: requests.append(request.url))
        page.set_content(html)
        assert page.locator("svg").count() > 0
        assert page.evaluate(FAULTS) == []
        page.close()
    assert requests == []


def test_the_page_for_a_large_sweep_is_under_a_megabyte():
    report = audit(world("normal", 0, variants=100, periods=2000), blocks=20, metric="sharpe")
    assert len(report.to_html().encode()) < 1_000_000
