"""Max-linear Bayesian networks and lattice conditional independence."""

from importlib import import_module
from typing import Any

# Each public name under the module that defines it. A module loads when first asked for.
_PUBLIC = {
    "checks": "BudgetError RTOL",
    "graph": "DAG",
    "pictures": "Picture side_by_side",
    "drawing": "draw",
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names.split()}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name in _PUBLIC:
        return import_module(f"{__name__}.{name}")
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
