"""Options that reach an analysis but belong elsewhere."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from luckiest._core import InputError, Option
from luckiest.data._options import PanelOptions

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_INPUT_OPTIONS = frozenset([*PanelOptions.__annotations__, "table", "encoding"])


def analysis(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorates a public function, so that an input option or `annualize` gets advice."""
    code = function.__code__
    accepted = set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])

    @wraps(function)
    def checked(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        if "annualize" in keywords and "annualise" in accepted:
            rate = keywords["annualize"]
            raise InputError("The keyword is spelled with an s: ", Option("annualise", rate), ".")
        for name in keywords:
            if name in _INPUT_OPTIONS and name not in accepted:
                raise InputError(
                    Option(name),
                    f" says how to read the data. Give it to as_panel(data, {name}=...) or"
                    f" read_csv(path, {name}=...), and pass the result to {function.__name__}.",
                )
        return function(*arguments, **keywords)

    return checked
