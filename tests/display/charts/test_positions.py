"""Read each figure as a reader would, from its printed axis, and find the analysis's numbers."""

import math

import numpy as np
import pytest
from chart_reviews import continuous, review
from scipy import stats

import pseudoipd as ipd
from pseudoipd.display.charts import CHARTS, vega_lite


def texts(rows):
    return rows.get("labels", []) + rows.get("values", [])


def lines(rows):
    """The figure's text, line by line."""
    found = {}
    for text in sorted(texts(rows), key=lambda text: (text["y"], text["x"])):
        found.setdefault(text["y"], []).append(text["text"].replace("\u00a0", " "))
    return [" ".join(line) for line in found.values()]


def ruler(rows, along, log=False):
    """From a pixel to a value, by the first run of tick labels along "x" or "y"."""
    across, align = ("y", "center") if along == "x" else ("x", "right")
    runs = {}
    for text in texts(rows):
        plain = text["text"].replace("−", "-").replace(",", "")
        if (text["style"], text["align"]) == ("key", align) and plain.strip("-").replace(".", "").isdigit():
            runs.setdefault(text[across], {}).setdefault(float(plain), text[along])
    ticks = next(iter(runs.values()))
    line = stats.linregress(list(ticks.values()), np.log(list(ticks)) if log else list(ticks))
    assert abs(line.rvalue) > 0.99999
    return lambda pixels: pytest.approx(
        line.intercept + line.slope * np.array(pixels), abs=abs(line.slope) / 2
    )


def marks(rows, layer, field, **look):
    return [mark[field] for mark in rows[layer] if look.items() <= mark.items()]


@pytest.mark.parametrize("name", ["sleep_apnea", "calcium_weight", "bcg", "tiny_unit", "huge_unit"])
def test_forest_marks_lie_at_the_fitted_values(name):
    fit = review(name).primary
    rows, studies = CHARTS["forest"].rows(review(name), 900), fit.studies
    read = ruler(rows, "x", log=fit.scale == "OR")
    assert studies.estimate.to_numpy() == read(marks(rows, "points", "x", shape="square"))
    assert studies.ci_low.to_numpy() == read(marks(rows, "rules", "x", strokeWidth=1.1))
    assert studies.ci_high.to_numpy() == read(marks(rows, "rules", "x2", strokeWidth=1.1))
    assert np.array([fit.ci[0], fit.estimate, fit.ci[1]]) == read(marks(rows, "shapes", "x")[:3])
    bar = next(rule for rule in rows["rules"] if rule["tone"] == "red")
    assert np.array(fit.prediction) == read([bar["x"], bar["x2"]])
    areas = np.array(marks(rows, "points", "size", shape="square"))
    assert areas / areas.sum() == pytest.approx(studies.weight / 100, abs=0.002)


def test_forest_prints_the_arms_as_reported():
    printed = lines(CHARTS["forest"].rows(review("sleep_apnea"), 900))
    arms = ipd.example("sleep_apnea").to_frame().query("study == 'Egea'").set_index("role")
    expected = " ".join(
        "{n:.0f} {mean_baseline:.1f} ({sd_baseline:.1f}) {mean_followup:.1f} ({sd_followup:.1f})".format(
            **arms.loc[role]
        )
        for role in ("treatment", "control")
    )
    assert any(line.startswith(f"Egea {expected} −20.79") for line in printed)
    assert any(line.startswith("Overall 163 148 −42.41 (") for line in printed)


def test_forest_of_counts():
    printed = lines(CHARTS["forest"].rows(review("bcg")))
    odds_ratio, margin = (4 / 119) / (11 / 128), 1.96 * math.sqrt(1 / 4 + 1 / 119 + 1 / 11 + 1 / 128)
    ends = f"{odds_ratio / math.exp(margin):.2f} to {odds_ratio * math.exp(margin):.2f}"
    assert any(f"4 123 11 139 {odds_ratio:.2f} ({ends})" in line for line in printed)
    assert any(line.startswith("Overall 1,065 191,064 1,510 166,283") for line in printed)


@pytest.mark.parametrize(
    ("direction", "words"),
    [
        ("lower", "← Favours treatment Favours control →"),
        ("higher", "← Favours control Favours treatment →"),
        (None, "← Lower with treatment Higher with treatment →"),
    ],
)
def test_favours_follows_the_direction_of_benefit(direction, words):
    assert words in lines(CHARTS["forest"].rows(review("subgroups").replace(direction=direction)))


def test_a_huge_interval_runs_off_the_axis():
    rows = CHARTS["forest"].rows(review("huge_interval"))
    assert sorted(set(marks(rows, "points", "shape"))) == ["square", "triangle-left", "triangle-right"]
    assert np.ptp(marks(rows, "points", "x", shape="square")) > 40
    assert any("Trial 3" in line for line in lines(CHARTS["funnel"].rows(review("huge_interval"))))


def test_an_interval_narrower_than_its_square_still_shows():
    analysis = ipd.analyse(ipd.example("hypertension"))
    rows = CHARTS["forest"].rows(analysis, 660)
    hidden = [rule for rule in rows["rules"] if rule["strokeWidth"] == 1.1 and rule["x2"] - rule["x"] < 11]
    assert len(marks(rows, "points", "x", tone="paper")) >= len(hidden) > 0


def test_a_weighty_trial_stays_on_the_axis_among_giants():
    rows = CHARTS["forest"].rows(review("bcg").replace(measure="RD"))
    assert len(marks(rows, "points", "x", shape="square")) == 13


def test_routes_imputations_and_absences_are_marked():
    printed = "\n".join(lines(CHARTS["forest"].rows(review("mixed_routes"), 1000)))
    assert "Δ −6.1 (9.2)" in printed and "% C\n" in printed and "% F\n" in printed
    assert printed.count("†)") == 1
    assert "Not included: Trial 1." in printed


def test_subgroups_hold_every_trial_once():
    analysis = review("subgroups")
    printed = lines(CHARTS["forest"].rows(analysis))
    assert sorted(int(line.split()[1]) for line in printed[3:] if line.startswith("Trial ")) == list(
        range(1, 13)
    )
    subtotals = [line for line in printed if line.startswith("Subtotal ")]
    for line, fit in zip(subtotals, analysis.subgroups.fits.values(), strict=True):
        assert f"{fit.estimate:.2f}".replace("-", "−") in line
    assert any(f"Subgroup differences: Q = {analysis.subgroups.q:.2f} on 1 df" in line for line in printed)


def test_a_long_forest_breaks_across_pages():
    pages = [page["datasets"] for page in vega_lite("forest", review("many_trials"))]
    titles = [title["title"] for page in pages for title in marks(page, "tips", "tip")]
    assert titles[:150] == [f"Trial {number + 1}" for number in range(150)] and len(titles) == 152
    assert len(pages) > 2
    assert all("Treatment Control" in lines(page) and "Mean difference" in lines(page) for page in pages)
    assert ["shapes" in page for page in pages] == [False] * (len(pages) - 1) + [True]
    assert marks(pages[-1], "points", "x"), "the diamond is never alone on a page"


def test_the_curve_and_its_mark():
    analysis = review("subgroups")
    rows = CHARTS["curve"].rows(analysis)
    across, upright = ruler(rows, "x"), ruler(rows, "y")
    swept = ipd.sweep(analysis.trials).query("analysis == 'one_stage'")
    assert swept.r.to_numpy() == across(marks(rows, "lines", "x", path=0))
    assert swept.estimate.to_numpy() == upright(marks(rows, "lines", "y", path=0))
    assert np.r_[swept.ci_low, swept.ci_high[::-1]] == upright(marks(rows, "bands", "y", path=0))
    assert across(rows["points"][0]["x"]) == 0.6
    assert upright(rows["points"][0]["y"]) == analysis.primary.estimate


def test_a_pinned_analysis_is_drawn_beside_the_live_one():
    live, pinned = review("subgroups"), review("subgroups").replace(r=0.1)
    rows = CHARTS["estimators"].rows(live, pinned=pinned)
    expected = np.array([fit.estimate for fit in pinned.estimators.values()])
    assert expected == ruler(rows, "x")(marks(rows, "points", "x", tone="amber")[:-1])
    assert CHARTS["estimators"].rows(live, pinned=review("bcg")) == CHARTS["estimators"].rows(live)


def test_the_map_has_control_across_and_treatment_upright():
    analysis = review("subgroups").replace(r={"treatment": 0.95, "control": 0.0})
    rows = CHARTS["r_map"].rows(analysis)
    left, top = rows["lines"][0]["x"], rows["lines"][0]["y"]
    assert (left, top) == (min(marks(rows, "tips", "x")), min(marks(rows, "tips", "y")))
    (tip,) = marks(rows, "tips", "tip", x=left, y=top)
    assert tip["MD (95% CI)"].startswith(f"{analysis.primary.estimate:.2f} (".replace("-", "−"))


def test_impossible_sd_ratios_are_crossed_out():
    analysis = review("calcium_weight")
    rows, frame = CHARTS["sd_ratios"].rows(analysis), analysis.sensitivity.sd_ratios
    possible = frame.impossible == ""
    assert frame.sd_ratio[possible].to_numpy() == ruler(rows, "x")(marks(rows, "lines", "x"))
    named = [tip["Impossible for"] for tip in marks(rows, "tips", "tip") if "Impossible for" in tip]
    assert named == frame.impossible[~possible].tolist() != []


def test_funnel_contours_are_at_the_named_p_values():
    fit = review("bcg").primary
    rows = CHARTS["funnel"].rows(review("bcg"))
    across, down = ruler(rows, "x", log=True), ruler(rows, "y")
    assert fit.studies.estimate.to_numpy() == across(marks(rows, "points", "x"))
    assert fit.studies.se.to_numpy() == down(marks(rows, "points", "y"))
    for path, levels in ((1, [0.10, 0.05]), (3, [0.05, 0.01])):
        x, y = marks(rows, "bands", "x", path=path)[1:], marks(rows, "bands", "y", path=path)[1:]
        assert 2 * stats.norm.sf(across(x).expected / down(y).expected) == pytest.approx(levels, rel=0.02)


def test_the_specification_curve_marks_the_chosen_analysis():
    analysis = review("calcium_weight")
    rows = CHARTS["specifications"].rows(analysis)
    estimate, *choices = marks(rows, "points", "y", shape="diamond")[:-1]
    assert ruler(rows, "y")(estimate) == analysis.primary.estimate
    named = [text["text"] for text in rows["labels"] if text["y"] in choices]
    assert named == ["One-stage", "Stratified", "One per trial", "As in this analysis"]


def test_leave_one_out_marks_a_changed_conclusion():
    analysis = review("huge_interval")
    frame, rows = analysis.sensitivity.leave_one_out, CHARTS["leave_one_out"].rows(analysis)
    changed = frame.estimate[frame.ci_high > 0].to_numpy()
    assert analysis.primary.ci[1] < 0 and 0 < len(changed) < len(frame)
    assert changed == ruler(rows, "x")(marks(rows, "points", "x", shape="triangle-up")[:-1])


def test_the_baseline_line_has_the_within_trial_slope():
    analysis = review("sleep_apnea")
    rows = CHARTS["baseline_effect"].rows(analysis)
    for path, slope in enumerate([analysis.interaction.interaction, analysis.interaction.across]):
        x, y = (ruler(rows, along)(marks(rows, "lines", along, path=path)).expected for along in "xy")
        assert stats.linregress(x, y).slope == pytest.approx(slope.estimate, rel=0.01)


def test_reported_quantiles_are_drawn_where_they_were_reported():
    rows = CHARTS["quantiles"].rows(review("medians"), 300)
    first = continuous(7).mean_followup[0]
    assert np.array([98, first - 6, first - 1, first + 8, 165]) == ruler(rows, "x")(
        marks(rows, "points", "x")[:5]
    )
    assert np.arange(0, 101, 25) == ruler(rows, "y")(marks(rows, "points", "y")[:5])
