"""The values that each multiple-choice setting may take, and how users read them."""

from collections.abc import Mapping
from typing import Literal

Role = Literal["treatment", "control"]
StudyEffect = Literal["stratified", "random"]
Variance = Literal["study", "arm", "group", "common"]
Covariance = Literal["unstructured", "diagonal"]
Likelihood = Literal["REML", "ML"]
DfMethod = Literal["capped-kr", "kenward-roger", "satterthwaite", "studies", "between-within", "normal"]
Effect = Literal["best", "ancova", "change", "followup", "reported", "sheet", "baseline", "interaction"]
Route = Literal["reported_ancova", "ancova", "change", "followup", "sheet"]
Tau2Method = Literal["REML", "ML", "DL", "PM", "HE", "SJ", "FE"]
PoolTest = Literal["capped-kr", "kenward-roger", "adhoc", "knha", "knha-or-z", "t", "z"]
Measure = Literal["MD", "SMD", "ROM", "GMR", "OR", "RR", "RD"]
Standardiser = Literal["followup", "baseline", "change", "own"]
Direction = Literal["lower", "higher"]
QuantileMethod = Literal["ir", "luo_wan", "luo_shi", "qe", "bc", "mln"]
BinaryModel = Literal["random", "stratified", "bivariate", "two_stage", "common", "mantel_haenszel", "peto"]
BinaryMethod = Literal["aghq", "laplace", "pql"]
Preset = Literal["revman5", "cochrane", "metafor", "paper"]
Stages = Literal["one", "two"]
I2Method = Literal["tau2", "q"]
PredictionRule = Literal["k-1", "k-2", "normal"]
SmdFormula = Literal["exact", "revman"]
ZeroCells = Literal["standard", "revman"]
Shape = Literal["line", "spline", "window"]
TauPrior = Literal["jeffreys", "half-normal"]

_TWO_STAGE_TESTS = {"capped-kr": "Capped Kenward-Roger", "kenward-roger": "Kenward-Roger"}
LABELS: Mapping[str, Mapping[str, str]] = {
    "study": {"stratified": "Stratified", "random": "Random"},
    "variance": {
        "study": "One per trial",
        "arm": "One per arm of each trial",
        "group": "Treatment and control",
        "common": "One in all",
    },
    "covariance": {"unstructured": "Unstructured", "diagonal": "Diagonal"},
    "df": {
        **_TWO_STAGE_TESTS,
        "satterthwaite": "Satterthwaite",
        "studies": "t, df from the number of trials",
        "between-within": "t, residual df",
        "normal": "Normal",
    },
    "effect": {
        "best": "Best available",
        "ancova": "Two-stage ANCOVA",
        "change": "Change score",
        "followup": "Follow-up only",
        "reported": "As reported",
        "sheet": "The sheet's own effect sizes",
        "baseline": "Baseline imbalance",
        "interaction": "Two-stage interaction",
    },
    "routes": {
        "reported_ancova": "Reported ANCOVA",
        "reported_smd": "Reported SMD",
        "several": "Several routes",
        "sheet": "The sheet's own effect size",
        "ancova": "Recovered ANCOVA",
        "change": "Change score",
        "followup": "Follow-up only",
    },
    "tau2_method": {
        "DL": "DerSimonian-Laird",
        "PM": "Paule-Mandel",
        "HE": "Hedges",
        "SJ": "Sidik-Jonkman",
        "FE": "Common effect",
    },
    "test": {
        **_TWO_STAGE_TESTS,
        "adhoc": "Hartung-Knapp, floored",
        "knha": "Hartung-Knapp",
        "knha-or-z": "Hartung-Knapp, or normal if τ² is 0 or there are two trials",
        "t": "t, df from the number of trials",
        "z": "Normal",
        "cr2": "Cluster-robust (CR2)",
        "cr2-kr": "The wider of cluster-robust and capped Kenward-Roger",
    },
    "measure": {
        "MD": "Mean difference",
        "SMD": "Standardised mean difference",
        "ROM": "Ratio of means",
        "GMR": "Ratio of geometric means",
        "OR": "Odds ratio",
        "RR": "Risk ratio",
        "RD": "Risk difference",
    },
    "standardiser": {
        "followup": "Follow-up SD",
        "baseline": "Baseline SD",
        "change": "SD of the change",
        "own": "SD of the values compared",
    },
    "effect_variances": {"own": "That SMD", "averaged": "Its trial's average"},
    "direction": {"lower": "Lower is better", "higher": "Higher is better"},
    "quantile_method": {
        "ir": "Interval regression",
        "luo_wan": "Luo/Wan",
        "luo_shi": "Luo/Shi",
        "qe": "Quantile estimation",
        "bc": "Box-Cox",
        "mln": "Maximum-likelihood Box-Cox (MLN)",
    },
    "binary_model": {
        "random": "Random intercept and slope",
        "stratified": "Stratified intercepts, random slope",
        "bivariate": "Bivariate two-step",
        "two_stage": "Two-stage",
        "common": "Common-effect logistic",
        "mantel_haenszel": "Mantel-Haenszel",
        "peto": "Peto",
    },
    "binary_method": {"aghq": "Adaptive quadrature", "laplace": "Laplace", "pql": "PQL"},
    "preset": {
        "revman5": "RevMan 5",
        "cochrane": "RevMan since 2025",
        "metafor": "metafor",
        "paper": "The pseudo IPD paper",
    },
    "stages": {"one": "One stage, where the data allow", "two": "Two stages"},
    "i2_method": {"tau2": "From τ²", "q": "From Cochran's Q"},
    "prediction_rule": {"k-1": "t on K − 1 df", "k-2": "t on K − 2 df", "normal": "Normal"},
    "smd_formula": {"exact": "Exact, as in metafor", "revman": "RevMan's approximation"},
    "zero_cells": {"standard": "As in metafor", "revman": "As in RevMan"},
    "curves": {"line": "A straight line", "spline": "A spline", "window": "By window"},
    "tau_prior": {"jeffreys": "Jeffreys", "half-normal": "Half-normal"},
}


def label(field: str, value: str) -> str:
    """A choice as users read it."""
    return LABELS.get(field, {}).get(value, value)
