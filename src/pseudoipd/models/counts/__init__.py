"""Meta-analysis of event counts. A 2x2 table says all that its patients' rows would."""

from pseudoipd.models.counts.batch import BinaryBatch, binary_batch
from pseudoipd.models.counts.catalogue import MODELS, headline_model
from pseudoipd.models.counts.fitting import binary, fit_binary
from pseudoipd.models.counts.result import BinaryFit
from pseudoipd.models.counts.risks import AbsoluteRisks, absolute_risks
from pseudoipd.models.counts.tables import trial_contrasts

__all__ = [
    "MODELS",
    "AbsoluteRisks",
    "BinaryBatch",
    "BinaryFit",
    "absolute_risks",
    "binary",
    "binary_batch",
    "fit_binary",
    "headline_model",
    "trial_contrasts",
]
