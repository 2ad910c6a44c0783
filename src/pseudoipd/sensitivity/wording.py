"""The verdict: which sensitivity analyses keep the chosen analysis's conclusion, and which change it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pseudoipd.wording import clauses, listed

if TYPE_CHECKING:
    from pseudoipd.sensitivity.suite import Sensitivity


def _side(low: Any, high: Any) -> Any:
    """-1 or 1 for an interval wholly below or above no effect, and otherwise 0."""
    return 1 * (np.asarray(low) > 0) - 1 * (np.asarray(high) < 0)


def _findings(parts: "Sensitivity") -> Iterator[tuple[bool, str]]:
    """For each analysis that applies: whether the conclusion holds, and a phrase saying where."""
    side = _side(*parts.question.primary.ci)

    def differing(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.dropna(subset="estimate")
        return frame[_side(frame.ci_low, frame.ci_high) != side]

    if parts.tipping_points and parts.curve is not None:
        zero, curve = parts.tipping_points[0], parts.curve[parts.curve.analysis == parts.swept_key]
        span = "from {:g} to {:g}".format(*zero.r_range)
        instead = " in place of the reported ones" if parts.overrides else ""
        changed = differing(curve)
        if changed.empty:
            yield True, f"at every correlation {span}{instead}"
        elif len(zero.r) == 1:
            where = "below" if changed.r.min() < zero.r[0] else "above"
            yield False, f"with a correlation {where} {zero.r[0]:.2f}{instead}"
        else:
            yield False, f"at {'some' if zero.r else 'all'} common correlations {span}{instead}"
        if changed.empty and side and parts.bounds and _side(*parts.bounds.ci) != side:
            yield False, "if the unknown correlations differ unfavourably between arms"
    if parts.imputation and _side(*parts.imputation.ci) != side:
        yield False, "once the interval carries the uncertainty about r"
    if parts.sd_ratios is not None and parts.sd_ratios.estimate.notna().any():
        holds = differing(parts.sd_ratios).empty
        yield holds, f"at {'every possible SD ratio' if holds else 'some of the SD ratios'} tried"
    if parts.specifications is not None and len(parts.specifications) > 1:
        count, total = len(differing(parts.specifications)), len(parts.specifications)
        yield not count, f"in {f'{count} of' if count else 'all'} {total} specifications"
    if parts.most_influential is not None:
        names = differing(parts.most_influential).study.tolist()
        which = (
            f"{'any one of ' * (len(names) > 1)}{listed(names)}"
            if names
            else f"{parts.left_out_in_turn} in turn"
        )
        essential = parts.most_influential.study[parts.most_influential.estimate.isna()].tolist()
        aside = f" (but there is no estimate without {' or '.join(essential)})" if essential else ""
        if names and len(parts.most_influential) < parts.question.primary.k:
            aside += f" (on trying {parts.left_out_in_turn}; others may change it too)"
        yield not names, f"with {which} left out{aside}"
    for fit, kind in (
        (parts.without_imputed, "have imputed values"),
        (parts.without_estimated, "gave medians"),
    ):
        if fit is not None:
            yield bool(_side(*fit.ci) == side), f"without the trials that {kind} (which leaves {fit.k})"


def conclude(parts: "Sensitivity") -> str:
    """The verdict. It describes the chosen analysis, and never recommends another."""
    claim = "a difference between the arms" if _side(*parts.question.primary.ci) else "no clear difference"
    findings = list(_findings(parts))
    held = [phrase for holds, phrase in findings if holds]
    changed = [phrase for holds, phrase in findings if not holds]
    if not findings:
        return f"The chosen analysis shows {claim}. There is too little here to test how firm that is."
    sentences = [
        f"The chosen analysis shows {claim}, and that {'does not survive' if changed else 'survives'} every check."
    ]
    if changed:
        sentences.append(f"It changes {clauses(changed)}.")
    if held:
        sentences.append(f"It holds {clauses(held)}.")
    sentences += [point.sentence for point in (parts.tipping_points or [])[1:]]
    return " ".join(sentences)
