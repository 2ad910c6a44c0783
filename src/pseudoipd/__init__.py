"""Patient-level meta-analysis from published trial summaries."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Charts, widgets and reports take seconds to import, so each name is loaded on first use.
_HOMES = {
    "errors": ["DataError", "PseudoIPDError", "PseudoIPDWarning", "ReportError", "SetAsideWarning"],
    "settings": ["Settings"],
    "quantiles": ["from_quantiles"],
    "trials": ["Trials", "example"],
    "reading": ["read"],
    "models.fit": ["Fit"],
    "models.people": ["pseudo_ipd"],
    "models.one_stage": ["one_stage"],
    "models.two_stage": ["two_stage"],
    "models.moderators": ["meta_regression", "subgroups"],
    "models.counts": ["binary", "absolute_risks"],
    "sensitivity": ["sweep"],
    "analysis": ["Analysis", "analyse", "load"],
    "simulation": ["simulate", "BinaryScenario", "ContinuousScenario"],
    "display.charts": ["chart"],
    "display.charts.simulation": ["plot_simulation"],
    "reporting": ["report"],
    "explorer": ["explore"],
}
_MODULE_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_MODULE_OF)
__version__ = "0.1.0"

if TYPE_CHECKING:
    pass


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
