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


def test_filled_trials_mirror_real_ones_about_the_filled_pool():
    analysis = review("lopsided")
    shown, studies = picture("trim_and_fill", analysis), analysis.primary.studies
    across, down = shown.ruler("x"), shown.ruler("y")
    filled = shown.marks(stroke="red", fill="paper")[:-1]
    xs, ses = across([mark.x for mark in filled]).expected, down([mark.y for mark in filled]).expected
    mirrored = studies.nsmallest(len(filled), "estimate")
    assert len(filled) > 1 and f"With {len(filled)} imagined trials" in shown.words
    assert np.sort(ses) == pytest.approx(np.sort(mirrored.se), abs=0.01)
    assert np.ptp(np.sort(xs)[::-1] + mirrored.estimate) < 0.02
    assert across(shown.marks(stroke="red")[0].x) == analysis.sensitivity.trim_and_fill.estimate
    assert "not a corrected answer" in shown.words
    assert not picture("funnel", analysis).marks(stroke="red")


def test_each_cumulative_row_is_the_pool_of_the_trials_up_to_its_year():
    analysis = review("lopsided")
    shown, names = (
        picture("cumulative", analysis),
        sorted(analysis.trials.studies, key=lambda name: name[-4:]),
    )
    expected = np.array([analysis.replace(exclude=names[count:]).primary.ci for count in range(1, 14)])
    assert expected == shown.ruler("x")([mark.xs for mark in shown.marks(corners=2, stroke="ink", width=1.1)])
    assert [line[: len(name)] for line, name in zip(shown.lines[1:], names, strict=False)] == names


@pytest.mark.parametrize("name", ["bayes", "bayes_counts"])
def test_the_shaded_posterior_is_the_credible_interval_and_holds_its_share(name):
    fit, shown = review(name).primary, picture("posterior", review(name), 400)
    curves, shaded = shown.marks(stroke="accent")[:2], shown.marks(fill="accent")[:2]
    for which, ends in enumerate([fit.ci, fit.tau_ci]):
        read, area, floor = (
            shown.ruler("x", fit.is_ratio and not which, which),
            shaded[which],
            shaded[which].ys.max(),
        )
        assert np.array(ends) == read([area.xs.min(), area.xs.max()])
        inside = abs(np.trapezoid(floor - area.ys, area.xs))
        assert inside / np.trapezoid(floor - curves[which].ys, curves[which].xs) == pytest.approx(
            0.95, abs=0.025
        )


def test_a_bayesian_result_has_no_p_value_and_no_confidence_interval():
    shown = picture("forest", review("bayes"))
    assert " CI" not in shown.words and "Overall effect" not in shown.words
    assert f"of an important one: {100 * review('bayes').primary.probability_below(-35):.1f}%" in shown.words


def test_a_ratio_of_means_is_on_a_log_axis():
    analysis = review("ratio_of_means").replace(effect="followup")
    arms, shown = analysis.trials.to_frame().set_index("role").mean_followup, picture("forest", analysis)
    expected = np.log(arms["treatment"].to_numpy() / arms["control"].to_numpy())
    assert expected == shown.ruler("x", log=True)([square.x for square in shown.squares])


def test_i_squared_comes_with_its_interval():
    fit = review("sleep_apnea").primary
    low, high = map(round, fit.i2_ci)
    assert f"I² = {fit.i2:.0f}% (95% CI {low}% to {high}%)" in picture("forest", review("sleep_apnea")).words
    assert picture("estimators", review("sleep_apnea")).line("One-stage").endswith(f"% ({low} to {high})")


@pytest.mark.parametrize(
    ("effect", "words"), [("baseline", "at baseline"), ("interaction", "per unit of baseline")]
)
def test_a_headline_that_is_no_treatment_effect_favours_nobody_and_shares_no_axis(effect, words):
    analysis = review("sleep_apnea").replace(effect=effect)
    for key in ("forest", "estimators"):
        shown = picture(key, analysis).words
        assert words in shown and "Favours" not in shown and "−42.41" not in shown
    assert not comparable(analysis, review("sleep_apnea"))


@pytest.mark.parametrize("shape", ["line", "spline", "window"])
def test_a_meta_regression_of_any_shape_runs_through_the_trials(shape):
    curves = {} if shape == "line" else {"curves": {"dose": shape}, "knots": {"dose": (20, 38, 52)}}
    analysis = review("subgroups").replace(**curves)
    shown, studies = picture("regression", analysis), analysis.regression.studies.sort_values("dose")
    line = shown.marks(stroke="accent")[0]
    assert studies.fitted.to_numpy()[[0, -1]] == shown.ruler("y")(line.ys[[0, -1]])
    assert studies.dose.to_numpy() == shown.ruler("x")(sorted(mark.x for mark in shown.marks(corners=0)[:-1]))
    assert ("Slope" in shown.words) == (shape == "line")
