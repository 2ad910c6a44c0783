"""Patient-level meta-analysis from published trial summaries."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Charts, widgets and reports take seconds to import, so each name is loaded on first use.
_HOMES = {
    "errors": [
        "DataError",
        "DestinationError",
        "PseudoIPDError",
        "PseudoIPDWarning",
        "ReportError",
        "SetAsideWarning",
    ],
    "notes": ["Note"],
    "settings": ["Settings"],
    "quantiles": ["from_quantiles"],
    "trials": ["Trials", "example"],
    "reading": ["read"],
    "models.fit": ["Fit"],
    "models.people": ["pseudo_ipd"],
    "models.one_stage.fit": ["one_stage"],
    "models.two_stage.fit": ["two_stage"],
    "models.two_stage.moderators": ["meta_regression"],
    "models.two_stage.subgroups": ["subgroups"],
    "models.estimators": ["bayes"],
    "models.counts": ["binary", "absolute_risks"],
    "sensitivity": ["sweep"],
    "review": ["Analysis", "Review", "analyse", "load", "read_review"],
    "review.multilevel": ["multilevel"],
    "review.network": ["network"],
    "simulation": ["simulate", "BinaryScenario", "ContinuousScenario"],
    "review.figure_options": ["FigureOptions"],
    "display.charts": ["chart", "image"],
    "display.charts.simulation": ["plot_simulation"],
    "reporting": ["report"],
    "explorer": ["explore"],
}
_MODULE_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_MODULE_OF)
__version__ = "0.1.0"

if TYPE_CHECKING:
    from pseudoipd.display.charts import chart as chart
    from pseudoipd.display.charts import image as image
    from pseudoipd.display.charts.simulation import plot_simulation as plot_simulation
    from pseudoipd.errors import DataError as DataError
    from pseudoipd.errors import DestinationError as DestinationError
    from pseudoipd.errors import PseudoIPDError as PseudoIPDError
    from pseudoipd.errors import PseudoIPDWarning as PseudoIPDWarning
    from pseudoipd.errors import ReportError as ReportError
    from pseudoipd.errors import SetAsideWarning as SetAsideWarning
    from pseudoipd.explorer import explore as explore
    from pseudoipd.models.counts import absolute_risks as absolute_risks
    from pseudoipd.models.counts import binary as binary
    from pseudoipd.models.estimators import bayes as bayes
    from pseudoipd.models.fit import Fit as Fit
    from pseudoipd.models.one_stage.fit import one_stage as one_stage
    from pseudoipd.models.people import pseudo_ipd as pseudo_ipd
    from pseudoipd.models.two_stage.fit import two_stage as two_stage
    from pseudoipd.models.two_stage.moderators import meta_regression as meta_regression
    from pseudoipd.models.two_stage.subgroups import subgroups as subgroups
    from pseudoipd.notes import Note as Note
    from pseudoipd.quantiles import from_quantiles as from_quantiles
    from pseudoipd.reading import read as read
    from pseudoipd.reporting import report as report
    from pseudoipd.review import Analysis as Analysis
    from pseudoipd.review import Review as Review
    from pseudoipd.review import analyse as analyse
    from pseudoipd.review import load as load
    from pseudoipd.review import read_review as read_review
    from pseudoipd.review.figure_options import FigureOptions as FigureOptions
    from pseudoipd.review.multilevel import multilevel as multilevel
    from pseudoipd.review.network import network as network
    from pseudoipd.sensitivity import sweep as sweep
    from pseudoipd.settings import Settings as Settings
    from pseudoipd.simulation import BinaryScenario as BinaryScenario
    from pseudoipd.simulation import ContinuousScenario as ContinuousScenario
    from pseudoipd.simulation import simulate as simulate
    from pseudoipd.trials import Trials as Trials
    from pseudoipd.trials import example as example


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
