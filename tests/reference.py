"""Writes docs/reference.md from the docstrings, the command line's help and `note_codes.py`.

Run it with: python tests/reference.py
"""

import argparse
import ast
import inspect
import re
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import is_typeddict

from note_codes import NOTE_CODES

import luckiest
from luckiest._cli import COMMANDS, functions_of
from luckiest._cli._flags import Parser

PAGE = Path(__file__).parents[1] / "docs/reference.md"
SOURCE = Path(luckiest.__file__).parent
OPENING = """# Reference

This page lists the project's [terms](#terms), its public [Python names](#names-in-luckiest), the
[commands](#commands) with their [flags](#flags), and the [note codes](#note-codes). In Python,
`help()` gives the full docstring of each name, with an example for each function.
`python tests/reference.py` generates this page, so do not edit it by hand.

Returns are fractions, so 0.01 is 1%. Unless an entry says otherwise, Sharpe ratios, means and
rates follow these rules:

- A figure in a result is annual if you give `annualise`, the number of periods in a year.
  Otherwise it is per period.
- A figure that you pass in is per period, unless the option has `annual` in its name, as in
  `annual_sharpe` or `risk_free_annual`.
- The limit `extreme_sharpe` is always annual. So is every Sharpe ratio that the promotion gates
  take or report, including the thresholds in `Rules`.
"""
TERMS = {
    "variant, period": (
        "A variant is one version of a strategy, and its returns are one column of the data. A"
        " period is one row."
    ),
    "panel": "A panel is the table of the variants' returns, with any times and benchmarks.",
    "trial": (
        "A trial is any version of the strategy that was tried, whether or not its returns are in"
        " the data."
    ),
    "sweep": "A sweep is the variants that one search produced, such as a grid of parameters.",
    "fixed, adaptive": (
        "A search is fixed if all its trials were listed in advance. It is adaptive if earlier"
        " results guided later trials, as with an optimiser."
    ),
    "winner": (
        "The winner is the variant that a report is about. It is normally the one with the best"
        " in-sample score, unless you name another in `pick`."
    ),
    "lead": (
        "A variant's lead is the series that is tested for an edge. With a benchmark, it is the"
        " alpha or the active return, as the option `lead` chooses. With no benchmark, it is the"
        " variant's own return."
    ),
    "holdout, unseen": (
        "The holdout is the periods that were kept from the search, for an out-of-sample test."
        " Options, fields and note codes call those periods `unseen`."
    ),
    "ledger": (
        "A [ledger](ledger.md) is a file that records every trial, and scores each one without"
        " revealing its returns in the holdout."
    ),
    "look": (
        "A look is one test on a ledger's holdout. The significance level is divided among the"
        " looks, and each new look gets a smaller share than the last."
    ),
    "spent": (
        "A ledger's holdout is spent once a trial passes a test on it, or once a report shows"
        " figures from it. A trial that is recorded after that can be tested only on newer periods."
    ),
    "block, half, split": (
        "A block is a run of consecutive periods. For PBO, the history is cut into equal blocks. A"
        " split takes half of the blocks as in sample, and the other half as out of sample."
    ),
    "PBO, CSCV": (
        "PBO is the [probability of backtest overfitting](selection.md). It is computed over many"
        " splits, by combinatorially symmetric cross-validation (CSCV)."
    ),
    "replay": (
        "The [replay](replay.md) is a walk-forward test of rules for choosing among the variants,"
        " such as holding the best variant so far."
    ),
    "map": "The parameter map shows the variants' scores by the values of their parameters.",
    "claim": "A claim is a Sharpe ratio that is given as a number, without the returns behind it.",
    "forecast, drift": (
        "The [forecast](forecast.md) is the Sharpe ratio to expect from the winner in future."
        " Drift is the slow change in the true Sharpe ratio that the forecast assumes."
    ),
    "outlook": (
        "The [outlook](outlook.md) is the range of returns and drawdowns to expect from the"
        " winner, taken from simulated paths."
    ),
    "candidate, gate": (
        "A candidate is a strategy that `promote` accepts for trading or rejects. It decides by"
        " six threshold checks, called [gates](validation.md)."
    ),
    "dual pass, tail, cascade": (
        "A dual pass tests a strategy out of sample twice. Pass A tests it on the tail, which is"
        " the latest part of the history. Pass B normally tests it on the cascade, which is an"
        " earlier and different regime, such as a crash."
    ),
    "cascade-strict, cascade-excluded": (
        "These are the two forms of a dual pass. In the first, Pass B tests on the cascade. In the"
        " second, Pass B leaves the cascade out altogether, and tests on another window, which you"
        " give as the option `test`."
    ),
    "note, caution": (
        "A note is a report's remark about the data or the analysis. A caution is a note that"
        " could change an audit's verdict, or the advice that comes with it."
    ),
    "the articles": (
        "The dual pass, the gates and their default thresholds come from the article"
        ' "Dual-pass OOS: one backtest is not enough". The example data `equal` and `edge` come'
        ' from the article "Your Best Backtest Is the Luckiest One You Tried".'
    ),
}
FLAGS_OPENING = """
## Flags

A word in capitals after a flag stands for the flag's value. Square brackets mark a value that may
be left out, and `...` means one or more values. `FROM..TO` is a range of dates that includes both
its ends. A flag whose meaning depends on the command has a row for each meaning.
"""
NOTES_OPENING = """
## Note codes

Each `Note` in a report has a code from this table, and a message that gives the details. Options
are named here by their Python keywords. Most have a flag of the same name, such as `--null-draws`
for `null_draws`.
"""


def public_names():
    """Each package's public functions and classes, by name.

    A name that `luckiest` itself exports is listed only there, and not under its own package too.
    """
    top = {name: getattr(luckiest, name) for name in luckiest.__all__}
    packages = {"luckiest": top}
    for package in filter(inspect.ismodule, top.values()):
        names = [name for name in package.__all__ if name not in top]
        packages[package.__name__] = {name: getattr(package, name) for name in names}
    return {
        package: {k: v for k, v in names.items() if inspect.isfunction(v) or inspect.isclass(v)}
        for package, names in packages.items()
    }


def summary(thing):
    """The first paragraph of a docstring, on one line."""
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())


def explained(thing):
    """The entries under Args and Attributes in the docstring of `thing`, by name."""
    entries = {}
    sections = r"^(?:Args|Attributes):\n((?: {4}.*\n?)+)"
    for section in re.findall(sections, inspect.cleandoc(thing.__doc__ or ""), re.MULTILINE):
        for names, text in re.findall(r"^ {4}(\S[^:]*):(.*(?:\n {5}.*)*)", section, re.MULTILINE):
            entries |= {name.strip("* "): " ".join(text.split()) for name in names.split(",")}
    return entries


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]


def needs_explaining(thing):
    """A function's parameters, or a class's public fields, or else its constructor's parameters."""
    if inspect.isfunction(thing):
        return parameters(thing)
    if is_dataclass(thing):
        names = [field.name for field in fields(thing)]
    elif is_typeddict(thing) or hasattr(thing, "_fields"):
        names = list(thing.__annotations__)
    else:
        names = parameters(thing.__init__) if "__init__" in vars(thing) else []
    return [name for name in names if not name.startswith("_")]


def members(thing):
    """A class's public methods and properties, by name.

    Those inherited from a base that `luckiest` exports, such as `Report`, are left out, because
    that base has its own section on the page.
    """
    found = {}
    # The methods of `Panel` are for internal use, so only its properties are listed.
    kinds = property if thing is luckiest.Panel else FunctionType | property | cached_property
    for owner in reversed(getattr(thing, "__mro__", ())):
        has_own_section = owner is not thing and owner.__name__ in luckiest.__all__
        if owner.__module__.startswith("luckiest") and not has_own_section:
            for name, member in vars(owner).items():
                if isinstance(member, kinds) and not name.startswith("_"):
                    found[name] = member
    return found


def entries(thing):
    """The Args and Attributes entries of a function, or of a class and all its bases, by name."""
    found = {}
    for owner in reversed(getattr(thing, "__mro__", [thing])):
        found |= explained(owner)
    return found


def note_codes():
    """The code of every `Note(...)` call in the source."""
    codes = set()
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_note = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Note"
            # `Note(note.code, ...)` reuses another note's code, and so adds no new one.
            if is_note and getattr(node.args[0], "attr", "") != "code":
                codes.add(ast.literal_eval(node.args[0]))
    return codes


def _terms():
    yield "\n## Terms\n\n| Term | Meaning |\n| --- | --- |"
    yield from (_row(term, text) for term, text in TERMS.items())


def _names():
    for package, names in public_names().items():
        if names:
            yield f"\n## Names in `{package}`"
        for name, thing in sorted(names.items(), key=lambda item: item[0].lower()):
            yield f"\n### `{name}`\n\n{summary(thing)}"
            if rows := _rows_of(thing):
                yield "\n| Name | Meaning |\n| --- | --- |"
                yield from (_row(label, text) for label, text in rows.items())


def _rows_of(thing):
    """The table of a function or class, as a mapping from each row's label to its text.

    A method gets a row for its signature, followed by a row for each parameter that it explains.
    """
    rows = {f"`{name}`": text for name, text in entries(thing).items()}
    for name, member in members(thing).items():
        if inspect.isfunction(member):
            rows[f"`{name}{_signature(member)}`"] = summary(member)
            rows |= {f"`{key}` in `{name}()`": text for key, text in explained(member).items()}
        else:
            rows[f"`{name}`"] = summary(member)
    return rows


def _signature(method):
    """A method's parameters and defaults, without `self` or types: "(X, y=None, groups=None)"."""
    _, *after_self = inspect.signature(method).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in after_self])


def _arguments_of(command):
    """The argparse actions of a command: its positional arguments and its flags."""
    parser = Parser(add_help=False)
    add_flags, _ = functions_of(command)
    add_flags(parser)
    return parser._actions


def _usage(action):
    """An argument as it is typed, such as "--json", "--blocks N" or "FILE..."."""
    if action.nargs == 0:
        return action.option_strings[0]
    pattern = {
        None: "{}",
        argparse.OPTIONAL: "[{}]",
        argparse.ONE_OR_MORE: "{}...",
        argparse.ZERO_OR_MORE: "[{}...]",
    }[action.nargs]
    placeholder = action.metavar or "|".join(action.choices)
    return " ".join([*action.option_strings[:1], pattern.format(placeholder)])


def _help(action):
    """An argument's help text. A --live- flag refers to the input flag that it mirrors."""
    if action.option_strings and action.option_strings[0].startswith("--live-"):
        input_flag = action.option_strings[0].replace("live-", "")
        return f"like `{input_flag}`, but applies only to LIVE, the file of live returns"
    return action.help.replace("%%", "%")


def _commands():
    yield "\n## Commands\n\nEach command is shown with its arguments and any required flags."
    yield "\n| Command | Purpose | Arguments |\n| --- | --- | --- |"
    for command, purpose in COMMANDS.items():
        actions = _arguments_of(command)
        positionals = [action for action in actions if not action.option_strings]
        required_flags = [action for action in actions if action.option_strings and action.required]
        usage = " ".join(["luckiest", command, *map(_usage, positionals + required_flags)])
        meanings = [
            f"`{action.metavar}`: {_help(action)}" if action.metavar else _help(action)
            for action in positionals
        ]
        yield _row(f"`{usage}`", purpose, "<br>".join(meanings))


def _flags():
    commands_by_flag = {}
    for command in COMMANDS:
        for action in _arguments_of(command):
            if action.option_strings:
                commands_by_flag.setdefault((_usage(action), _help(action)), []).append(command)
    yield FLAGS_OPENING
    yield "| Flag | Meaning | Commands |\n| --- | --- | --- |"
    for (usage, text), commands in sorted(commands_by_flag.items()):
        yield _row(f"`{usage}`", text, ", ".join(commands))


def _notes():
    yield NOTES_OPENING
    yield "| Code | Meaning |\n| --- | --- |"
    yield from (_row(f"`{code}`", text) for code, text in sorted(NOTE_CODES.items()))


def _row(*cells):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def page():
    parts = [OPENING.rstrip(), *_terms(), *_names(), *_commands(), *_flags(), *_notes()]
    return "\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
