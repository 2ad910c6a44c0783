"""An analysis in plain sentences. They are text, not markup: escape them before they go in a page."""

import math
import re
from collections.abc import Iterable

from pseudoipd.display.numbers import Format, coverage, degrees, i_squared, number, p_phrase, percent
from pseudoipd.models.fit import Estimate, Fit
from pseudoipd.review import Analysis
from pseudoipd.settings import label
from pseudoipd.wording import counted, listed

# A reason may end in advice on a keyword, which has no place in a sentence to be published.
_ADVICE = re.compile(r"; [a-z ]* [a-z]+=[{'].*")


def sentence(words: str) -> str:
    """With a capital letter and one full stop."""
    return f"{words[:1].upper()}{words[1:].rstrip('.')}."


def mid_sentence(name: str) -> str:
    """One of this package's own names, without its capital unless that is a person's."""
    return name if name.startswith(("Mantel", "Peto", "REML")) else name[0].lower() + name[1:]


def span(ends: tuple[float, float]) -> str:
    """A range that the analyst chose, as typed: 0 to 0.95."""
    return "{:g} to {:g}".format(*ends).replace("-", "−")


def with_interval(result: Estimate, level: float, style: Format | None = None) -> str:
    """−0.47, 95% CI −0.75 to −0.19; p = 0.004."""
    style = style or Format.of(result)
    interval = f"{coverage(level)} CI {style.interval(*result.ci)}"
    return f"{style.number(result.estimate)}, {interval}; {p_phrase(result.p)}"


def participants(analysis: Analysis, fit: Fit) -> float | None:
    """How many people a fit rests on; None if a trial did not say, or its two arms may be the same people."""
    summaries, used = analysis.summaries, set(fit.contributions.names)
    rows = [study in used for study in summaries.studies]
    total = float(summaries.n[rows].sum())
    return None if math.isnan(total) or summaries.designs.crossover[rows].any() else total


def size(analysis: Analysis) -> str:
    """8 trials, 311 participants."""
    people = participants(analysis, analysis.primary)
    return counted(analysis.primary.k, "trial") + (f", {counted(people, 'participant')}" if people else "")


def headline(analysis: Analysis) -> str:
    """The result in one sentence, with its direction, units and interval."""
    fit = analysis.primary
    scope = "in the one trial" if fit.k == 1 else f"across {counted(fit.k, 'trial')}"
    # The outcome stands apart, as typed, since its name may be a plural or start with a capital.
    opening = scope.capitalize()
    if outcome := analysis.outcome_name:
        opening = f"For {outcome}, {scope}" if outcome[0].islower() else f"{outcome}: {scope}"
    numbers = f"{label('measure', fit.scale).lower()} {with_interval(fit, fit.level)}"
    return f"{opening}, {_comparison(analysis)} ({numbers}){_meaning(analysis)}."


def _comparison(analysis: Analysis) -> str:
    fit = analysis.primary
    style, way = Format.of(fit), "lower" if fit.estimate < 0 else "higher"
    if analysis.kind == "continuous":
        subject = "the mean was"
        amount = style.number(abs(fit.estimate))
        unit = "standard deviations" if fit.scale == "SMD" else analysis.unit
        amount = f"{amount} {'percentage points' if unit == '%' else unit}" if unit else amount
    elif fit.scale == "RD":
        subject = "the risk was"
        amount = f"{number(100 * abs(fit.estimate), style.digits - 2)} percentage points"
    else:
        subject = "the odds were" if fit.scale == "OR" else "the risk was"
        ratio = style.shown(fit.estimate)
        if ratio >= 2:
            return f"{subject} {style.number(fit.estimate)} times as high with treatment as with control"
        amount = percent(100 * abs(ratio - 1))
    if abs(fit.estimate) <= 1e-9 * fit.se:
        return f"{subject} the same with treatment as with control"
    return f"{subject} {amount} {way} with treatment than with control"


def _meaning(analysis: Analysis) -> str:
    fit = analysis.primary
    if not fit.converged:
        return ", but the fit did not converge"
    if not _excludes_zero(fit.ci):
        return ", but the interval is compatible with no difference"
    if analysis.direction is None:
        return ""
    return f", which favours {'treatment' if (fit.estimate < 0) == (analysis.direction == 'lower') else 'control'}"


def _excludes_zero(ends: tuple[float, float]) -> bool:
    return ends[0] > 0 or ends[1] < 0


def key_numbers(analysis: Analysis) -> dict[str, str]:
    """The few numbers that a reader looks for first, by name."""
    fit = analysis.primary
    style, level = Format.of(fit), coverage(fit.level)
    numbers = {f"{label('measure', fit.scale)} ({level} CI)": style.estimate(fit.estimate, fit.ci)}
    if fit.prediction:
        numbers[f"{level} prediction interval"] = style.interval(*fit.prediction)
        numbers["Between-trial τ²"] = style.variance(fit.tau2)
    if (i2 := i_squared(fit)) is not None:
        # A model for counts has its own τ², which can be large where the trials' noisy effects show no spread.
        numbers["I² of observed effects" if analysis.kind == "binary" else "I²"] = percent(i2)
    return {**numbers, "Analysis": fit.name}


def caveats(analysis: Analysis) -> list[str]:
    """What must be shown beside the result."""
    fit = analysis.primary
    failure = [] if fit.converged else ["The fit did not converge, so these numbers are not to be relied on."]
    summaries = analysis.summaries
    assumed = (
        [summaries.r_source] if analysis.kind == "continuous" and summaries.is_imputed("r").any() else []
    )
    return list(
        dict.fromkeys([*failure, *assumed, *analysis.notes, *fit.notes, *not_used(fit.left_out.items())])
    )


def not_used(reasons: Iterable[tuple[str, str]], opening: str = "Not used:") -> list[str]:
    """One sentence for each reason, naming its trials."""
    by_reason: dict[str, list[str]] = {}
    for study, reason in reasons:
        by_reason.setdefault(_ADVICE.sub("", reason).rstrip("."), []).append(study)
    return [f"{opening} {listed(studies)} ({reason})." for reason, studies in by_reason.items()]


def doubts(analysis: Analysis) -> list[str]:
    """The caveats, and a line on the checks if any of them gave a warning."""
    warned = analysis.checks[analysis.checks.severity == "warning"]
    if warned.empty:
        return caveats(analysis)
    studies = listed(warned.study.dropna().unique())
    return [
        *caveats(analysis),
        f"The data checks gave {counted(len(warned), 'warning')}{studies and ', about '}{studies}.",
    ]


def source(analysis: Analysis) -> str:
    """What the reader noted about the sheet, such as the studies that lack this outcome."""
    reading = analysis.trials.reading
    return " ".join(reading.notes) if reading else ""


def checks(analysis: Analysis) -> str:
    """What the checks of the data found."""
    severities = analysis.checks.severity.value_counts()
    if severities.empty:
        return "The automatic checks for errors of extraction found nothing to report."
    found = listed(
        counted(count, str(severity)) for severity, count in severities.sort_index(ascending=False).items()
    )
    return (
        f"The automatic checks for errors of extraction gave {found}. No reported value was changed by them."
    )


def heterogeneity(analysis: Analysis) -> str | None:
    """How much the effect varies between trials, and what to expect of a new one."""
    fit = analysis.primary
    if fit.k == 1:
        return None
    if fit.prediction is None:
        return "The model takes the effect to be the same in every trial, so it gives no prediction interval."
    style = Format.of(fit)
    if style.variance(fit.tau2) == "0":
        spread = "The variance between trials was estimated as zero, which does not show that there is none."
    else:
        scale = " on the log scale" if style.log else f" {analysis.unit}" if analysis.unit else ""
        tau = style.se(math.sqrt(fit.tau2))
        spread = f"The true effect varied between trials with an estimated SD of {tau}{scale}."
    reach = "is expected to go the same way" if _excludes_zero(fit.prediction) else "could go either way"
    few = " With so few trials, both are uncertain." if fit.k < 5 else ""
    return (
        f"{spread} The {coverage(fit.level)} prediction interval for the effect in a new, similar trial is "
        f"{style.interval(*fit.prediction)}, so the effect there {reach}.{few}"
    )


def interaction(analysis: Analysis) -> str | None:
    """Whether the effect depends on a patient's baseline, or why that cannot be told."""
    if not has_baseline(analysis):
        return None
    fit = analysis.interaction
    if fit is None or fit.interaction is None or fit.across is None:
        return _no_interaction(analysis)
    within, unit = fit.interaction, f"1 {analysis.unit}" if analysis.unit else "unit"
    reading = "there was no clear evidence that the effect depends on a patient's baseline"
    if _excludes_zero(within.ci):
        reading = f"the difference, treatment minus control, {'fell' if within.estimate < 0 else 'rose'} with baseline"
        if _excludes_zero(fit.ci):
            grows = (within.estimate < 0) == (fit.estimate < 0)
            reading = f"the effect was {'larger' if grows else 'smaller'} in patients with a higher baseline"
    return (
        f"Within {counted(fit.k, 'trial')}, {reading} (change in the difference for each {unit} of baseline: "
        f"{with_interval(within, fit.level)}). The slope across trials "
        f"({with_interval(fit.across, fit.level)}) is ecological: it compares the trials' averages, can be "
        "confounded by anything else that differs between them, and does not describe patients."
        + ("" if fit.converged else " This fit did not converge.")
        + "".join(f" {note}" for note in what_if(fit))
    )


def what_if(fit: Fit) -> list[str]:
    """The warning, if there is one, that an interaction rests on assumed values."""
    return [note for note in fit.notes if "what-if" in note]


def _no_interaction(analysis: Analysis) -> str:
    pool = analysis.fit("interaction")
    usable = pool.k if pool else 0
    few = f"only {counted(usable, 'trial')}" if usable else "no trial"
    if usable < min(3, analysis.primary.k) and analysis.settings.r is not None:
        reason = f"It needs parallel arms, each with a mean and an SD at both visits, and {few} can be used."
    elif usable < min(3, analysis.primary.k):
        reason = (
            "It is made of each arm's correlation and its SDs at both visits, so assuming those would manufacture "
            f"it, and {few} can be used."
        )
    else:
        # What follows the first sentence is advice on keywords.
        reason = sentence((analysis.unavailable_reason("one_stage_interaction") or "").partition(". ")[0])
    return f"The one-stage interaction with baseline was not estimated. {reason}"


def has_baseline(analysis: Analysis) -> bool:
    return analysis.kind == "continuous" and not all(map(math.isnan, analysis.summaries.mean_baseline.flat))


def subgroups(analysis: Analysis) -> str | None:
    """The test for differences between subgroups."""
    if (split := analysis.subgroups) is None:
        return None
    found = "differed" if split.p < 1 - analysis.settings.level else "did not clearly differ"
    return (
        f"The effect {found} by {split.column} (Q = {number(split.q, 2)} on {split.df} df, {p_phrase(split.p)}). "
        "Subgroups compare whole trials, which were not randomised to them."
    )


def absolute_effect(analysis: Analysis) -> str | None:
    """For event counts, what the result means at one control risk."""
    return None if analysis.absolute_risks is None else analysis.absolute_risks.sentence


def correlation(analysis: Analysis) -> str | None:
    """Which correlations the sensitivity analyses vary."""
    sensitivity = analysis.sensitivity
    if sensitivity.curve is None:
        return None
    if sensitivity.overrides:
        return "Here one common correlation replaces those that the trials reported or implied, as a what-if."
    return "Here only the correlations that had to be assumed are varied; the others stay as they are."


def tipping_points(analysis: Analysis) -> list[str]:
    """Where, if anywhere, the correlation changes the conclusion."""
    return [point.sentence for point in analysis.sensitivity.tipping_points or ()]


def only_influential(analysis: Analysis) -> list[str]:
    """The note, if one is needed, that not every trial was left out in turn."""
    found = analysis.sensitivity.most_influential
    if found is None or len(found) == analysis.primary.k:
        return []
    return [f"Shown for {analysis.sensitivity.left_out_in_turn}."]


def small_studies(analysis: Analysis) -> str | None:
    """Egger's test, where there are enough trials for it."""
    if (test := analysis.sensitivity.egger) is None:
        return None
    found = "evidence" if test.p < 1 - analysis.settings.level else "no clear evidence"
    return (
        f"Egger's test gave {found} of asymmetry (t = {number(test.estimate / test.se, 2)} on {degrees(test.df)} df, "
        f"{p_phrase(test.p)}). Asymmetry can come from publication bias, but also from real differences between "
        "small and large trials"
        + (
            ", or from the link between this measure and its own SE."
            if analysis.primary.scale != "MD"
            else "."
        )
    )
