"""Whether a network's direct and indirect evidence agree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.models.contrasts.likelihood import Likelihood
from pseudoipd.models.contrasts.network_model import Network
from pseudoipd.models.contrasts.solver import Solution, solve
from pseudoipd.models.intervals import wald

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


def split_evidence(model: Network, solution: Solution, direct: pd.DataFrame) -> pd.DataFrame:
    """Direct evidence is pooled at the network's tau2, and the indirect is what the network has beyond it."""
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
    df = np.inf if model.settings.df == "normal" else fit.data.df[0] or np.inf
    columns: dict[str, Array] = {
        "trials": own["trials"].to_numpy(),
        "direct_share": share,
        "network": estimate,
    }
    for name, mean in means.items():
        part = wald(mean, precisions[name] ** -0.5, df, model.settings.level)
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
