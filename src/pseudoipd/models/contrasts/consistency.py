"""Whether a network's direct and indirect evidence agree, and whether its comparisons' trials are alike."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.models.contrasts.likelihood import Likelihood
from pseudoipd.models.contrasts.network_model import Network
from pseudoipd.models.contrasts.solver import Solution, solve
from pseudoipd.models.intervals import Inference, wald
from pseudoipd.trials.selection.comparison import GROUP

# Less of the evidence than this is only what a multi-arm trial's other arms add. The value is netmeta's.
_TRACE = 5e-4


@dataclass(frozen=True)
class Inconsistency:
    """The design-by-treatment test. `tau2` and `within_df` are those of the heterogeneity within designs.

    `q / df` is referred to F on `df` and `within_df`. If no design is repeated, or under normal intervals, `q` is
    referred to chi-squared.
    """

    q: float
    df: int
    p: float
    tau2: float
    within_df: int


def split_evidence(
    model: Network, solution: Solution, whole: Inference, direct: pd.DataFrame
) -> pd.DataFrame:
    """Direct evidence is pooled at the network's tau2, and the indirect is what the network has beyond it.

    Each part's interval takes the small-sample inflation and the df of the `whole` comparison's, (q,). Their
    difference is referred to the normal distribution: any inconsistency has already swollen tau2.
    """
    fit, ends = solution.fit, model.every_pair
    direction = model.combinations(ends) @ fit.data.to_terms @ fit.factor[0].T
    estimate, precision = direction @ fit.scores[0], 1 / np.vecdot(direction, direction)
    weight = 1 / (direct["variance"] + fit.theta[0, 1])
    sums = (
        direct.assign(trials=1, weight=weight, score=weight * direct["estimate"])
        .groupby(["first", "second"])
        .sum()
    )
    own = sums.reindex(pd.MultiIndex.from_arrays(ends.T), fill_value=0)
    weight, score = own["weight"].to_numpy(float), own["score"].to_numpy(float)
    share = np.minimum(weight / precision, 1)
    has_indirect = share < 1 - _TRACE
    precisions = {
        "direct": np.where(weight > 0, weight, np.nan),
        "indirect": np.where(has_indirect, precision - weight, np.nan),
    }
    means = {
        "direct": score / precisions["direct"],
        "indirect": (estimate * precision - score) / precisions["indirect"],
    }
    precisions["difference"] = 1 / (1 / precisions["direct"] + 1 / precisions["indirect"])
    means["difference"] = means["direct"] - means["indirect"]
    inflation = whole.se * np.sqrt(precision)
    columns: dict[str, Array] = {
        "trials": own["trials"].to_numpy(),
        "direct_share": share,
        "network": estimate,
    }
    for name, mean in means.items():
        widening, df = (1, np.inf) if name == "difference" else (inflation, whole.df)
        part = wald(mean, widening * precisions[name] ** -0.5, df, model.settings.level)
        columns |= {name: mean, f"{name}_se": part.se, f"{name}_low": part.low, f"{name}_high": part.high}
    return pd.DataFrame({**model.labels(ends), **columns, "p": part.p})


def design_by_treatment(model: Network) -> Inconsistency | None:
    """The Wald test of giving each design, a set of treatments, effects of its own. None if there is no loop."""
    columns: dict[tuple[tuple[int, ...], int], int] = {}
    design = np.zeros((len(model.ends), len(model.ends)))
    for rows in np.split(np.arange(len(design)), model.pairs.clusters.first[1:]):
        compared = tuple(np.unique(model.ends[rows]).tolist())
        for row in rows:
            for sign, treatment in zip((-1, 1), model.ends[row].tolist(), strict=True):
                if treatment != compared[0]:
                    design[row, columns.setdefault((compared, treatment), len(columns))] = sign
    df, within_df = len(columns) - model.design.shape[1], len(design) - len(columns)
    if not df:
        return None
    full = solve(model.vectors(design[:, : len(columns)])).fit
    q = max(float(Likelihood(model.vectors(model.design), full.theta, full.scale).q[0] - full.q[0]), 0)
    by_f = within_df and model.settings.df != "normal"
    p = special.fdtrc(df, within_df, q / df) if by_f else special.chdtrc(df, q)
    return Inconsistency(q, df, float(p), float(full.theta[0, 1]), within_df)


def _baselines(model: Network) -> dict[str, pd.Series]:
    """Each trial's mean baseline. Scales and units that differ are kept apart."""
    pairs, whole = model.pairs, model.pairs.wholes[0]
    if model.trials.kind == "binary":
        return {}
    signs = np.where(whole.flipped, -1, 1)
    means = pd.Series(np.vecdot(whole.n, whole.mean_baseline[0]) / whole.n.sum(-1) * signs, whole.studies)
    if model.settings.measure == "GMR" or (model.scale == "SMD" and whole.geometric.any()):
        return {"baseline (log)": means}
    fields = [pairs.text(field) for field in ("outcome", "scale", "unit")]
    varying = [own for own in fields if len(set(own)) > 1]
    studies: dict[str, list[str]] = {}
    for row in pairs.clusters.first:
        named = ", ".join(dict.fromkeys(filter(None, (own[row] for own in varying))))
        studies.setdefault(f"baseline ({named})" if named else "baseline", []).append(pairs.study[row])
    return {name: means[own] for name, own in studies.items()}


def transitivity(model: Network, direct: pd.DataFrame) -> pd.DataFrame:
    """`direct` has a row for every two arms of every trial."""
    trials, naming = model.source, (GROUP, model.settings.treatment_column)
    columns = _baselines(model)
    columns |= {name: trials.trial_values(name) for name in trials.moderators if name not in naming}
    compared = direct.groupby(["treatment", "versus"], sort=False)["study"].agg(list)
    rows = []
    for name, column in columns.items():
        known, is_numeric = column.dropna().to_dict(), pd.api.types.is_numeric_dtype(column)
        for pair, studies in compared.items():
            values = [known[study] for study in studies if study in known]
            if not is_numeric:
                rows += [(*pair, name, *count, *[np.nan] * 3) for count in Counter(values).most_common()]
            elif values:
                rows.append((*pair, name, None, len(values), np.mean(values), min(values), max(values)))
    names = ["treatment", "versus", "moderator", "category", "trials", "mean", "low", "high"]
    return pd.DataFrame(rows, columns=names)
