"""Does the conclusion survive the assumptions? Each function makes a few batched calls to the engines."""

from pseudoipd.sensitivity.baseline import baseline_effect
from pseudoipd.sensitivity.bounds import Bounds, r_bounds
from pseudoipd.sensitivity.imputation import Imputation, impute_r
from pseudoipd.sensitivity.leaving_out import leave_one_out, without_imputed
from pseudoipd.sensitivity.small_studies import egger
from pseudoipd.sensitivity.suite import Sensitivity, verdict
from pseudoipd.sensitivity.sweeps import r_map, specifications, sweep, sweep_sd_ratio, sweep_structures
from pseudoipd.sensitivity.tipping import TippingPoint, tipping_points

__all__ = [
    "Bounds",
    "Imputation",
    "Sensitivity",
    "TippingPoint",
    "baseline_effect",
    "egger",
    "impute_r",
    "leave_one_out",
    "r_bounds",
    "r_map",
    "specifications",
    "sweep",
    "sweep_sd_ratio",
    "sweep_structures",
    "tipping_points",
    "verdict",
    "without_imputed",
]
