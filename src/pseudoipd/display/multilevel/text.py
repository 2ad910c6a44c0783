"""A multilevel analysis in sentences, and as R code."""

from collections.abc import Iterator

from pseudoipd.display import prose
from pseudoipd.display.methods.data import ASSUMED_R
from pseudoipd.display.methods.effects import routes_taken
from pseudoipd.display.methods.pairs import CAP, describe_completion
from pseudoipd.display.numbers import Format
from pseudoipd.display.prose.cautions import not_converged
from pseudoipd.display.prose.result import finding
from pseudoipd.display.r_literals import data_frame, literal
from pseudoipd.display.references import Citations
from pseudoipd.models.contrasts.multilevel import FEWEST_DF
from pseudoipd.review.multilevel import MultilevelAnalysis
from pseudoipd.settings import label
from pseudoipd.wording import counted, listed

_SHAPES = {
    "line": "a straight line",
    "spline": "a restricted cubic spline",
    "window": "windows",
    "categories": "categories",
}


def _effects(analysis: MultilevelAnalysis) -> str:
    return counted(len(analysis.primary.model.design), "effect")


def size(analysis: MultilevelAnalysis) -> str:
    return f"{_effects(analysis)}, {prose.size(analysis)}"


def headline(analysis: MultilevelAnalysis) -> str:
    scope = f"{_effects(analysis)} from {counted(analysis.primary.k, 'trial')}"
    opening = f"{analysis.outcome_name}: across" if analysis.outcome_name else "Across"
    return f"{opening} {scope}, {finding(analysis)}."


def variances(analysis: MultilevelAnalysis) -> dict[str, str]:
    return {"Within-trial ω²": Format.of(analysis.primary).variance(analysis.primary.omega2)}


def _assumed_r(analysis: MultilevelAnalysis) -> list[str]:
    if not (assuming := analysis.size.assuming_r):
        return []
    tables = (own for own in analysis.completed if set(assuming) & set(own.studies))
    sources = {own.r_source for own in tables if own.is_imputed("r").any()}
    if len(sources) == 1:
        return list(sources)
    where, r = (
        f"A correlation between baseline and follow-up was assumed in {listed(assuming)}",
        analysis.settings.r,
    )
    if r is None:
        return [f"{where}: borrowed from trials with the same scale and visit, or else 0.5."]
    return [f"{where}: r = {r:g}." if isinstance(r, float) else f"{where}."]


def caveats(analysis: MultilevelAnalysis) -> list[str]:
    fit, second = analysis.primary, analysis.regression
    said = not_converged(fit)
    if analysis.sensitivity.has_repeats:
        said.append(f"Effects that were measured in the same people were taken to correlate at {fit.rho:g}.")
    said += _assumed_r(analysis)
    said += [*fit.notes, *(note for note in (second.notes if second else ()) if note.code != "at_centre")]
    said += [*analysis.refusals.values(), *prose.not_used(fit.set_aside_reasons.items())]
    said += [note for trials in analysis.tables if trials.reading for note in trials.reading.cautions]
    return list(dict.fromkeys(said))


def methods(analysis: MultilevelAnalysis, cite: Citations) -> Iterator[str]:
    fit, pairs = analysis.primary, analysis.pairs
    routes = routes_taken(pairs.route, fit.scale, cite)
    measure = label("measure", fit.scale).lower()
    yield (
        "We took every scale, visit and treated arm of a trial as an effect of its own, against the trial's control: "
        f"the {measure}, from {routes}."
    )
    if analysis.size.assuming_r:
        yield ASSUMED_R
    yield from describe_completion(analysis, assumes_sds=analysis.sensitivity.sd_ratios is not None)
    levels = "for trials and for effects within trials" if analysis.varies_within else "for trials"
    shared = []
    if len(set(zip(pairs.trial, fit.model.cell, strict=True))) < len(pairs.study):
        shared.append("shared controls")
    if analysis.sensitivity.has_repeats:
        shared.append(f"a correlation of {fit.rho:g} between effects in the same people")
    covariance = f". Their sampling covariance allowed for {', and for '.join(shared)}" if shared else ""
    yield (
        f"We pooled the effects in a multilevel model with random effects {levels}, fitted by REML"
        f"{covariance} {cite('working_model')}."
    )
    if fit.model.settings.effect_variances == "averaged" and fit.scale == "SMD":
        yield "So that weights did not depend on the effects, each variance was computed from its trial's mean effect."
    yield _intervals(fit.settings.test, cite)
    if second := analysis.regression:
        terms = listed(f"{basis.name} (as {_SHAPES[basis.shape]})" for basis in second.model.bases)
        yield (
            f"In a second model we added {terms}, and took a test on fewer than {FEWEST_DF} degrees of freedom to be "
            f"unreliable {cite('small_samples')}."
        )
    if analysis.sensitivity.small_studies:
        yield (
            "Small-study effects were tested by adding a measure of each effect's imprecision to the multilevel model "
            f"{cite('dependent_egger')}."
        )


def _intervals(test: str, cite: Citations) -> str:
    def robust() -> str:
        return f"cluster-robust (CR2) with Satterthwaite's degrees of freedom {cite('small_samples')}"

    def adjusted() -> str:
        capped = "" if test == "kenward-roger" else CAP
        return f"Kenward and Roger's {cite('kenward_roger')}{capped}"

    if test == "cr2-kr":
        return f"Each confidence interval was the wider of two: one {robust()}, and {adjusted()}."
    if test in ("t", "z"):
        distribution = "normal" if test == "z" else "t"
        return f"Confidence intervals used the model's standard errors and the {distribution} distribution."
    return f"Confidence intervals were {robust() if test == 'cr2' else adjusted()}."


def r_code(analysis: MultilevelAnalysis) -> str:
    """metafor builds the covariance from the effects, and fits the model."""
    fit = analysis.primary
    model, pairs = fit.model, analysis.pairs
    columns = {
        "study": pairs.trial, "arm": pairs.arms[:, 1], "cell": model.cell, "yi": model.y[0],
        "vi": model.variance[0], "control_share": pairs.control_share,
    }  # fmt: skip
    levels = "study/effect" if analysis.varies_within else "study"
    return f"""effects <- {data_frame(columns)}
effects$effect <- seq_len(nrow(effects))
same <- function(column) outer(effects[[column]], effects[[column]], "==")
V <- same("study") * sqrt(outer(effects$vi, effects$vi)) * ifelse(same("cell"), 1, {literal(fit.rho)}) *
  ifelse(same("arm"), 1, sqrt(outer(effects$control_share, effects$control_share)))
fit <- rma.mv(yi, V, random = ~ 1 | {levels}, data = effects)
compare(analysis, fit, estimate = {literal(fit.estimate)}, se = {literal(fit.se)})"""
