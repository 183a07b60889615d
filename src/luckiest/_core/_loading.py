"""Loading a package's modules only when they are needed, since a small job is mostly start-up."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType


def load_on_use(
    package: str, modules: Sequence[str]
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """A `__getattr__` and a `__dir__` for the package's `__init__`.

    A name is looked for in each of `modules` in turn, so list the most used ones first.
    """
    namespace = vars(sys.modules[package])

    def find(name: str) -> object:
        # Tools probe for private names, and that must not load everything.
        if not name.startswith("_"):
            for module in modules:
                found = vars(import_module(f"{package}.{module}")).get(name)
                if found is not None and not isinstance(found, ModuleType):
                    return namespace.setdefault(name, found)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    def public_names() -> list[str]:
        return list(namespace["__all__"])

    return find, public_names
