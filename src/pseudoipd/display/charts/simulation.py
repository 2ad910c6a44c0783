"""A simulation's results: one row per method, one point per scenario, with Monte Carlo error."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pseudoipd.display.charts.parts.lettering import FONT
from pseudoipd.display.charts.parts.tones import TONES
from pseudoipd.errors import SettingsError

if TYPE_CHECKING:
    import altair as alt

    from pseudoipd.simulation import Simulation

MEASURES = {
    "coverage": "Coverage (%)",
    "coverage_t": "Coverage of t on K − 1 df (%)",
    "coverage_normal": "Coverage of the normal interval (%)",
    "bias": "Bias",
    "abs_bias_median": "Median absolute error",
    "rmse": "Root mean square error",
    "convergence": "Convergence (%)",
}
_HUES = ("blue", "red", "green", "purple", "amber")


def plot_simulation(
    simulation: "Simulation", measure: str = "coverage", target: str = "effect", width: int = 520
) -> "alt.LayerChart":
    """Plot one of `MEASURES` for the target "effect" or "tau2". The dashed line is the ideal."""
    import altair as alt

    if measure not in MEASURES:
        raise SettingsError(f"There is no measure {measure!r} to plot. Choose from {', '.join(MEASURES)}.")
    table = simulation.performance
    table = table[table["target"] == target].dropna(subset=measure)
    if table.empty:
        raise SettingsError(
            f'No method here has {measure} for {target!r}. The targets are "effect" and "tau2".'
        )
    margin = 1.96 * table[f"{measure}_mcse"]
    ceiling = 100 if "%" in MEASURES[measure] else np.inf
    rows = table[["scenario", "method", "failed", "no_estimate"]].assign(
        value=table[measure],
        low=table[measure] - margin,
        high=np.minimum(table[measure] + margin, ceiling),
        position=table["scenario"].factorize()[0],
    )
    titles = list(simulation.scenarios)
    few = len(titles) <= len(_HUES)
    ink, hues = TONES["ink"][0], [TONES[hue][0] for hue in _HUES]
    legend = alt.Legend(title=None, orient="bottom", direction="vertical", labelLimit=width)
    colour = alt.Color("scenario:N", scale=alt.Scale(domain=titles, range=hues), legend=legend)
    base = alt.Chart(alt.InlineData(values=rows.to_dict("records"))).encode(
        y=alt.Y("method:N", sort=list(simulation.methods), title=None, scale=alt.Scale(paddingInner=0.35)),
        yOffset=alt.YOffset("position:Q", scale=alt.Scale(domain=[-0.5, len(titles) - 0.5])),
        color=colour if few else alt.value(hues[0]),
    )
    x: dict[str, Any] = {"title": MEASURES[measure], "scale": alt.Scale(zero=False)}
    bars = base.mark_rule(opacity=0.8 if few else 0.2).encode(x=alt.X("low:Q", **x), x2="high:Q")
    tips = ["scenario:N", "method:N", alt.Tooltip("value:Q", format=".4~g"), "failed:Q", "no_estimate:Q"]
    points = base.mark_circle(size=36 if few else 14, opacity=1 if few else 0.7).encode(
        x=alt.X("value:Q", **x), tooltip=tips
    )
    ideal = 100 * table["level"].iloc[0] if "coverage" in measure else 100 * (measure == "convergence")
    line = alt.Chart(alt.InlineData(values=[{"ideal": float(ideal)}])).mark_rule(color=ink, strokeDash=[5, 3])
    title = alt.Title(
        "The treatment effect" if target == "effect" else "The between-trial variance",
        subtitle=f"One point per scenario, {table['replicates'].iloc[0]:,} reviews each, "
        "with 95% Monte Carlo intervals",
        anchor="start",
    )
    chart = alt.LayerChart(
        layer=[line.encode(x=alt.X("ideal:Q", **x)), bars, points],
        title=title,
        width=width,
        height=rows["method"].nunique() * min(20 + 6 * len(titles), 48),
    )
    return chart.configure(font=FONT, background=TONES["paper"][0]).configure_axisY(grid=False, ticks=False)
