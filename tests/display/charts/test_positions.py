"""Read each figure from its printed axes, and find the analysis's numbers."""

import numpy as np
import pytest
from chart_reviews import continuous, review
from pictures import picture
from scipy import stats

import pseudoipd as ipd
from pseudoipd.display.charts import comparable


def test_the_curve_and_its_mark():
    analysis = review("subgroups")
    shown = picture("curve", analysis)
    across, upright = shown.ruler("x"), shown.ruler("y")
    swept = ipd.sweep(analysis.trials).query("analysis == 'one_stage'")
    line, band, now = (
        shown.marks(stroke="accent")[0],
        shown.marks(fill="accent")[0],
        shown.marks(fill="red")[0],
    )
    assert swept.r.to_numpy() == across(line.xs)
    assert swept.estimate.to_numpy() == upright(line.ys)
    assert np.r_[swept.ci_low, swept.ci_high[::-1]] == upright(band.ys)
    assert across(now.x) == 0.6 and upright(now.y) == analysis.primary.estimate


def test_a_pinned_analysis_is_drawn_beside_the_live_one():
    live, pinned = review("subgroups"), review("subgroups").replace(r=0.1, exclude="Trial 2")
    shown = picture("estimators", live, pinned=pinned)
    expected = np.array([fit.estimate for fit in pinned.estimators.values()])
    assert expected == shown.ruler("x")([mark.x for mark in shown.marks(stroke="amber", corners=0)[:-1]])
    shown = picture("curve", live, pinned=pinned)
    assert expected == shown.ruler("y")([mark.y for mark in shown.marks(stroke="amber")[:-1]])


def test_a_pin_of_another_level_measure_or_outcome_is_not_drawn():
    live = review("subgroups")
    others = [
        live.replace(level=0.8),
        live.replace(measure="SMD"),
        live.replace(outcome_name="Pain"),
        ipd.analyse(
            ipd.Trials.from_frame(continuous(12, seed=2))
        ),  # the same trials' names, and no outcome's
        review("sleep_apnea"),
        review("bcg"),
    ]
    for pinned in others:
        assert not comparable(live, pinned)
        for key in ("estimators", "curve"):
            assert not picture(key, live, pinned=pinned).marks(stroke="amber")
    corrected = live.trials.edit("Trial 2", "control", mean_followup=110)
    assert comparable(live, ipd.analyse(corrected))


def test_the_map_has_control_across_and_treatment_upright():
    analysis = review("subgroups").replace(r={"treatment": 0.95, "control": 0.0})
    shown = picture("r_map", analysis)
    now = shown.marks(fill="ink")[0]
    nearest = min(shown.texts, key=lambda text: np.hypot(text.x - now.x - 25, text.y - now.y - 12))
    assert nearest.words == f"{analysis.primary.estimate:.2f}".replace("-", "−")
    assert shown.line("0.95 ").split()[1] == nearest.words


def test_impossible_sd_ratios_are_crossed_out():
    analysis = review("calcium_weight")
    shown, frame = picture("sd_ratios", analysis), analysis.sensitivity.sd_ratios
    possible = frame.impossible == ""
    assert frame.sd_ratio[possible].to_numpy() == shown.ruler("x")(shown.marks(stroke="accent")[0].xs)
    named = [tip.partition("Impossible for: ")[2] for tip in shown.tips if "Impossible for" in tip]
    assert named == frame.impossible[~possible].tolist() != []
    assert len(shown.marks(corners=6)) == len(named) + 1


def test_funnel_contours_are_at_the_named_p_values():
    studies, shown = review("bcg").primary.studies, picture("funnel", review("bcg"))
    across, down = shown.ruler("x", log=True), shown.ruler("y")
    trials = shown.marks(corners=0, fill="ink")[:-1]
    assert studies.estimate.to_numpy() == across([mark.x for mark in trials])
    assert studies.se.to_numpy() == down([mark.y for mark in trials])
    for ring, levels in zip(shown.marks(fill="muted")[1:4:2], ([0.10, 0.05], [0.05, 0.01]), strict=True):
        z = across(ring.xs[1:3]).expected / down(ring.ys[1:3]).expected
        assert 2 * stats.norm.sf(z) == pytest.approx(levels, rel=0.02)


def test_the_specification_curve_marks_the_chosen_analysis():
    analysis = review("calcium_weight")
    shown = picture("specifications", analysis)
    estimate, *choices = [mark.y for mark in shown.marks(fill="red", stroke="red")[:-1]]
    assert shown.ruler("y")(estimate) == analysis.primary.estimate
    named = [text.words for text in shown.texts if any(abs(text.y - 3.4 - y) < 1 for y in choices)]
    assert named == ["One-stage", "Stratified", "One per trial", "As in this analysis"]


def test_leave_one_out_marks_a_changed_conclusion():
    analysis = review("huge_interval")
    frame, shown = analysis.sensitivity.leave_one_out, picture("leave_one_out", analysis)
    changed = frame.estimate[frame.ci_high > 0].to_numpy()
    assert analysis.primary.ci[1] < 0 and 0 < len(changed) < len(frame)
    assert changed == shown.ruler("x")([mark.x for mark in shown.marks(fill="red")[:-1]])


def test_influence_places_each_trial():
    analysis = review("sleep_apnea")
    frame, shown = analysis.sensitivity.leave_one_out, picture("influence", analysis)
    inside = frame[frame.residual.abs() < 1.96].sort_values("cooks_distance", ascending=False)
    points = shown.marks(corners=0)
    assert inside.residual.to_numpy() == shown.ruler("x")([mark.x for mark in points])
    assert inside.cooks_distance.to_numpy() == shown.ruler("y")([mark.y for mark in points])


def test_the_baseline_line_has_the_within_trial_slope():
    analysis = review("sleep_apnea")
    shown = picture("baseline_effect", analysis)
    for tone, slope in (("accent", analysis.interaction.interaction), ("red", analysis.interaction.across)):
        line = shown.marks(stroke=tone)[0]
        x, y = shown.ruler("x")(line.xs).expected, shown.ruler("y")(line.ys).expected
        assert (y[-1] - y[0]) / (x[-1] - x[0]) == pytest.approx(slope.estimate, rel=0.01)


def test_reported_quantiles_are_drawn_where_they_were_reported():
    shown, first = picture("quantiles", review("medians"), 300), continuous(7).mean_followup[0]
    points = shown.marks(fill="red")[:5]
    assert np.array([98, first - 6, first - 1, first + 8, 165]) == shown.ruler("x")(
        [mark.x for mark in points]
    )
    assert np.arange(0, 101, 25) == shown.ruler("y")([mark.y for mark in points])
