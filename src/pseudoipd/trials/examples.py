"""Published data sets that ship with the package."""

from dataclasses import dataclass
from importlib.resources import files

import pandas as pd

from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.settings import Direction
from pseudoipd.trials.provenance import Reading
from pseudoipd.trials.record import Trials


@dataclass(frozen=True)
class Example:
    """What a data set is about, and whose numbers they are."""

    title: str
    source: str
    outcome: str
    unit: str | None = None
    direction: Direction | None = None


_PAPER = "Papadimitropoulou et al. 2020, doi:10.1002/jrsm.1434"
_HYPERTENSION = f"Wang et al. 2005, as tabulated by Riley et al. 2013 and used by {_PAPER}"
_ALZHEIMER = (
    "As used in doi:10.1002/jrsm.1331. Not trials: the treatment arm is people with Alzheimer's disease"
)
_METADAT = "from the R package metadat 1.2.0"

EXAMPLES = {
    "sleep_apnea": Example(
        "CPAP against sham for obstructive sleep apnea",
        f"Balk et al. 2011, with correlations derived by {_PAPER}",
        "Apnea-hypopnea index",
        "events/hour",
        "lower",
    ),
    "hypertension": Example(
        "Antihypertensive treatment", _HYPERTENSION, "Systolic blood pressure", "mmHg", "lower"
    ),
    "hypertension_imbalanced": Example(
        "Antihypertensive treatment, with artificial baseline imbalance",
        f"{_HYPERTENSION}, who lowered the treated means of five trials",
        "Systolic blood pressure",
        "mmHg",
        "lower",
    ),
    "calcium_weight": Example(
        "Calcium supplements and body weight",
        "Trowman et al. 2007, PMID 17998076",
        "Body weight",
        "kg",
        "lower",
    ),
    "folate": Example("Folate in Alzheimer's disease, one time point", _ALZHEIMER, "Folate"),
    "iron": Example("Iron in Alzheimer's disease, one time point", _ALZHEIMER, "Iron"),
    "bcg": Example(
        "BCG vaccine against tuberculosis",
        f"Colditz et al. 1994, JAMA 271:698, {_METADAT}",
        "Tuberculosis",
        direction="lower",
    ),
    "egger2001": Example(
        "Intravenous magnesium after myocardial infarction: one giant trial among small ones",
        f"Egger et al. 2001, Systematic Reviews in Health Care, {_METADAT}",
        "Death",
        direction="lower",
    ),
    "lee2004": Example(
        "Wrist acupoint stimulation against nausea after surgery: small trials",
        f"Lee and Done 2004, Cochrane CD003281, {_METADAT}",
        "Nausea",
        direction="lower",
    ),
    "nielweise2007": Example(
        "Anti-infective central venous catheters: rare events",
        f"Niel-Weise et al. 2007, Intensive Care Med 33:2058, {_METADAT}",
        "Bloodstream infection",
        direction="lower",
    ),
}


def example(name: str) -> Trials:
    """A bundled data set, such as "sleep_apnea". `EXAMPLES` lists them, with their sources."""
    if name not in EXAMPLES:
        raise DataError(
            Note(
                f"There is no example called {name!r}. Choose from {', '.join(EXAMPLES)}.",
                code="unknown_example",
            )
        )
    about = EXAMPLES[name]
    with files(__package__).joinpath("data", f"{name}.csv").open("rb") as file:
        frame = pd.read_csv(file)
    labels = {"outcome": about.outcome, "unit": about.unit, "direction": about.direction}
    reading = Reading(source=name, notes=(f"{about.title}. Source: {about.source}.",))
    return Trials.from_frame(frame.assign(**labels), reading=reading)
