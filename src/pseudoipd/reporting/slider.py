"""A correlation slider over precomputed results. Every number is formatted here; its script only swaps them in."""

import json
import math
from html import escape
from typing import Any

import numpy as np

from pseudoipd.display import prose
from pseudoipd.display.numbers import Format, coverage, number
from pseudoipd.reporting.templates import LAYOUTS
from pseudoipd.review import Analysis


def slider_html(analysis: Analysis) -> str | None:
    """The whole control, with its style and script; None if no result depends on r."""
    curve = analysis.sensitivity.curve
    if curve is None:
        return None
    # A slider moves in equal steps, and the ends of the plausible range may lie between them.
    grid = curve.r.unique()
    step = round(float(np.median(np.diff(grid))), 10)
    grid = [r for r in grid if math.isclose(r / step, round(r / step), abs_tol=1e-6)]
    if len(grid) < 2:
        return None

    fits = {key: fit for key, fit in analysis.estimators.items() if key in set(curve.analysis)}
    style, position = Format.of(analysis.primary), _Axis(analysis)

    def result(estimate: float, low: float, high: float) -> dict[str, Any]:
        if math.isnan(estimate):
            return {"text": "impossible", "at": None}
        return {
            "text": style.estimate(estimate, (low, high)),
            "at": [position(x) for x in (estimate, low, high)],
        }

    def stop(name: str, values: dict[str, tuple[float, float, float]]) -> dict[str, Any]:
        estimate, low, high = values[analysis.primary_key]
        reach = "includes" if low <= 0 <= high else "excludes"
        said = "the data are impossible" if math.isnan(estimate) else f"the headline interval {reach} zero"
        return {"name": name, "said": f"{name}: {said}.", "results": [result(*values[key]) for key in fits]}

    swept = {(row.r, row.analysis): (row.estimate, row.ci_low, row.ci_high) for row in curve.itertuples()}
    current = analysis.sensitivity.current_r
    own_name = "As analysed" if current is None else f"As analysed, r = {number(current, 2)}"
    own = stop(own_name, {key: (fit.estimate, *fit.ci) for key, fit in fits.items()})
    stops = [stop(f"r = {r:.3g}".replace("-", "−"), {key: swept[r, key] for key in fits}) for r in grid]
    rows = "".join(
        _row(fit.name, shown, position(0), chosen=key == analysis.primary_key)
        for (key, fit), shown in zip(fits.items(), own["results"], strict=True)
    )
    return (
        (LAYOUTS / "slider.html")
        .read_text(encoding="utf-8")
        .format_map(
            {
                "stops": escape(json.dumps({"own": own, "stops": stops})),
                "low": grid[0],
                "high": grid[-1],
                "step": step,
                "start": 0.5 if current is None else current,
                "said": escape(own["said"]),
                "explanation": escape(prose.correlation(analysis) or ""),
                "column": f"{analysis.primary.scale} ({coverage(analysis.primary.level)} CI)",
                "rows": rows,
                "style": (LAYOUTS / "slider.css").read_text(encoding="utf-8"),
                "script": (LAYOUTS / "slider.js").read_text(encoding="utf-8"),
            }
        )
    )


class _Axis:
    """From an effect to a percentage of the plot's width. It holds still while the slider moves."""

    def __init__(self, analysis: Analysis) -> None:
        curve = analysis.sensitivity.curve
        assert curve is not None
        ends = np.array([0, *curve.ci_low, *curve.ci_high, *analysis.primary.ci])
        ends = ends[np.isfinite(ends)]
        self.low, self.span = ends.min(), np.ptp(ends) or 1.0

    def __call__(self, value: float) -> float:
        return round(float(np.clip(3 + 94 * (value - self.low) / self.span, 0, 100)), 2)


def _row(name: str, shown: dict[str, Any], zero: float, *, chosen: bool) -> str:
    estimate, low, high = shown["at"]
    interval = (
        f'<line x1="{low}%" x2="{high}%" y1="{{y}}" y2="{{y}}"/><circle cx="{estimate}%" cy="{{y}}" r="4"/>'
    )
    return (
        f'<tr class="{"chosen" * chosen}"><td>{escape(name)}</td><td class="plot"><svg aria-hidden="true">'
        f'<line class="zero" x1="{zero}%" x2="{zero}%" y1="0" y2="100%"/>'
        f'<g class="own">{interval.format(y=23)}</g><g class="live">{interval.format(y=12)}</g></svg></td>'
        f'<td class="number">{escape(shown["text"])}</td></tr>'
    )
