"""The forest plot, read from its printed axis and words."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from chart_reviews import ODD_NAMES, continuous, rated, review
from pictures import Picture, picture

import pseudoipd as ipd
from pseudoipd.display.charts import CHARTS, Look
from pseudoipd.review.figure_options import FigureOptions


def analysed(frame, **settings):
    return ipd.analyse(ipd.Trials.from_frame(frame), **settings)


def order_in(shown):
    return [int(line.split()[1]) for line in shown.lines if line.startswith("Trial ") and line[6].isdigit()]


def test_marks_lie_at_values_worked_out_by_hand():
    frame = continuous(6)
    treated, control = (frame[frame.arm == arm].reset_index() for arm in ("treatment", "control"))
    effect = (treated.mean_followup - control.mean_followup).to_numpy()
    variance = (treated.sd_followup**2 / treated.n + control.sd_followup**2 / control.n).to_numpy()
    weight = 1 / variance
    pooled, margin = effect @ weight / weight.sum(), 1.959964 / math.sqrt(weight.sum())

    shown = picture("forest", analysed(frame, effect="followup", tau2_method="FE", test="z"))
    read, whiskers = shown.ruler("x"), shown.marks(corners=2, stroke="ink", width=1.1)
    assert effect == read([square.x for square in shown.squares])
    assert np.c_[effect - 1.96 * variance**0.5, effect + 1.96 * variance**0.5] == read(
        [each.xs for each in whiskers]
    )
    assert np.array([pooled - margin, pooled, pooled + margin]) == read(shown.marks(fill="accent")[0].xs[:3])
    areas = np.array([np.ptp(square.xs) ** 2 for square in shown.squares])
    assert areas / areas.sum() == pytest.approx(weight / weight.sum(), abs=0.002)
    assert f"Q = {weight @ (effect - pooled) ** 2:.2f} on 5 df" in shown.words


@pytest.mark.parametrize("name", ["sleep_apnea", "calcium_weight", "bcg", "tiny_unit", "huge_unit"])
@pytest.mark.parametrize("width", [360, 900])
def test_marks_lie_at_the_fitted_values(name, width):
    fit = review(name).primary
    shown = picture("forest", review(name), width)
    read = shown.ruler("x", log=fit.scale == "OR")
    assert fit.studies.estimate.to_numpy() == read([square.x for square in shown.squares])
    assert np.array([fit.ci[0], fit.estimate, fit.ci[1]]) == read(shown.marks(fill="accent")[0].xs[:3])
    assert np.array(fit.prediction) == read(shown.marks(stroke="red")[0].xs)


@pytest.mark.parametrize("name", ["sleep_apnea", "bayes"])
def test_every_headline_has_the_q_of_its_trials(name):
    studies = review(name).primary.studies
    deviations = studies.estimate - np.average(studies.estimate, weights=studies.se**-2)
    assert (
        f"Q = {((deviations / studies.se) ** 2).sum():.2f} on 7 df" in picture("forest", review(name)).words
    )


def test_the_arms_are_printed_as_reported():
    shown = picture("forest", review("sleep_apnea"))
    assert shown.line("Egea").startswith("Egea 27 43.7 (22.9) 10.8 (11.4) 29 35.3 (16.7) 28.0 (24.8) −20.79")
    assert shown.line("Overall 1").startswith("Overall 163 148 −42.41 (")


@pytest.mark.parametrize("width", [320, 450, 600, 740, 1000])
def test_no_width_drops_a_number(width):
    printed = Counter(text.words for text in picture("forest", review("sleep_apnea"), width).texts)
    arms = ipd.example("sleep_apnea").to_frame()
    means = Counter(f"{mean:.1f}" for mean in (*arms.mean_baseline, *arms.mean_followup))
    spreads = Counter(f"({sd:.1f})" for sd in (*arms.sd_baseline, *arms.sd_followup))
    assert means + spreads <= printed


def test_counts():
    shown = picture("forest", review("bcg"))
    odds_ratio, margin = (4 / 119) / (11 / 128), 1.96 * math.sqrt(1 / 4 + 1 / 119 + 1 / 11 + 1 / 128)
    ends = f"{odds_ratio / math.exp(margin):.2f} to {odds_ratio * math.exp(margin):.2f}"
    assert f"4 123 11 139 {odds_ratio:.2f} ({ends})" in shown.line("Aronson")
    assert shown.line("Overall 1").startswith("Overall 1,065 191,064 1,510 166,283")


@pytest.mark.parametrize(
    ("direction", "words"),
    [
        ("lower", "← Favours Tai Chi Favours Stretching →"),
        ("higher", "← Favours Stretching Favours Tai Chi →"),
        (None, "← Lower with Tai Chi Higher with Tai Chi →"),
    ],
)
def test_arms_and_visits_are_named(direction, words):
    frame = continuous(3).assign(role=lambda frame: frame.arm, arm=["Tai Chi", "Stretching"] * 3)
    frame["time"] = np.repeat(["8 weeks", "12 weeks", "10 weeks"], 2)
    analysis = analysed(frame, direction=direction)
    shown = picture("forest", analysis)
    assert shown.lines[0] == "Tai Chi Stretching" and words in shown.lines
    assert "Tai Chi against Stretching, at 8 to 12 weeks." in shown.words
    assert picture("forest", analysis, control_name="Usual care").lines[0] == "Tai Chi Usual care"


def test_orders():
    frame = continuous(5, names=["Trial 1 2019", "Trial 2 (2004)", "Trial 3 2011", "Trial 4 1998", "Trial 5"])
    analysis = analysed(frame)
    studies = analysis.primary.studies.set_index(pd.RangeIndex(1, 6))

    def order(**options):
        return order_in(picture("forest", analysis, **options))

    assert order() == [1, 2, 3, 4, 5]
    assert order(order="year") == [4, 2, 3, 1, 5]
    assert order(order="year", reverse=True) == [1, 3, 2, 4, 5]
    assert order(order="effect") == studies.estimate.sort_values().index.tolist()
    assert order(order="weight") == studies.weight.sort_values(ascending=False).index.tolist()
    assert order(order="column", order_column="dose") == (np.argsort(frame.dose[::2].to_numpy()) + 1).tolist()
    assert order(order="column", order_column="setting") == [2, 4, 1, 3, 5]
    assert order_in(picture("forest", review("many_trials"), order="name")) == list(range(1, 151))
    with pytest.raises(ipd.DataError) as refusal:
        order(order="column")
    assert "dose" in refusal.value.choices["order_column"]


def test_columns_decimals_and_parts_can_be_chosen():
    analysis, first = review("subgroups").replace(subgroup=None), continuous(12).iloc[0]
    own = analysis.primary.studies.iloc[0]
    shown = picture(
        "forest", analysis, columns=["effect"], sheet_columns=["setting", "dose"], decimals=1, marks=False,
        prediction=False, statistics=False,
    )  # fmt: skip
    effect = f"{own.estimate:.1f} ({own.ci_low:.1f} to {own.ci_high:.1f})".replace("-", "−")
    assert shown.line("Trial 1 ") == f"Trial 1 Hospital {first.dose} {effect}"
    assert not any(part in shown.words for part in ("†", "prediction", "Heterogeneity", "Weight"))
    assert not shown.marks(fill="paper")
    picture("forest", analysis, columns=[]).assert_tidy()


def test_limits_are_as_printed_and_what_lies_beyond_is_an_arrow():
    shown = picture("forest", review("bcg"), limits=(0.25, 2))
    axis = max((mark for mark in shown.marks(width=0.9) if np.ptp(mark.xs)), key=lambda mark: mark.y)
    assert np.log([0.25, 2]) == shown.ruler("x", log=True)(axis.xs)
    studies = review("bcg").primary.studies
    beyond = (studies.ci_low < math.log(0.25)).sum() + (studies.ci_high > math.log(2)).sum()
    assert len(shown.marks(corners=3, stroke="ink")) == beyond
    assert len(shown.squares) == (studies.estimate > math.log(0.25)).sum()
    assert "Favours" not in picture("forest", review("bcg"), limits=(0.05, 0.9)).words
    with pytest.raises(ipd.DataError, match="above 0"):
        picture("forest", review("bcg"), limits=(-1, 1))


def test_a_huge_interval_runs_off_the_axis():
    shown = picture("forest", review("huge_interval"))
    assert len(shown.marks(corners=3, stroke="ink")) == 2
    assert np.ptp([square.x for square in shown.squares]) > 30
    assert "Trial 3" in picture("funnel", review("huge_interval")).words


def test_an_interval_narrower_than_its_square_still_shows():
    shown = picture("forest", ipd.analyse(ipd.example("hypertension")), 760)
    whiskers = shown.marks(corners=2, stroke="ink", width=1.1)
    hidden = [
        1 <= np.ptp(one.xs) < np.ptp(square.xs) for one, square in zip(whiskers, shown.squares, strict=True)
    ]
    assert len(shown.marks(stroke="paper")) >= sum(hidden) > 0


def test_a_weighty_trial_stays_on_the_axis_among_giants():
    assert len(picture("forest", review("bcg").replace(measure="RD")).squares) == 13


def test_routes_imputations_and_absences_are_marked():
    printed = "\n".join(picture("forest", review("mixed_routes"), 1000).lines)
    assert "Δ −6.1 (9.2)" in printed and "% C\n" in printed and "% F\n" in printed
    assert printed.count("†)") == 1
    assert "Not included: Trial 1." in printed


def test_an_imputed_value_is_marked_only_where_it_plays_a_part():
    frame = continuous(4)  # Trials 1 and 3 report no correlation
    frame.loc[6, "sd_baseline"] = np.nan

    def marked(shown):
        return [trial for trial in range(1, 5) if shown.line(f"Trial {trial} ").split()[2] == "†"]

    adjusted, followup = (
        picture("forest", analysed(frame, effect=effect)) for effect in ("ancova", "followup")
    )
    assert marked(adjusted) == [1, 3] and len(adjusted.marks(fill="paper")) == 2
    assert "†" not in followup.words and not followup.marks(fill="paper")
    assert f"{frame.mean_baseline[6]:.1f} (–)" in followup.line("Trial 4"), "it must not read as reported"


def test_subgroups_hold_every_trial_once():
    analysis = review("subgroups")
    shown = picture("forest", analysis)
    assert order_in(shown) == [2, 4, 7, 9, 12, 1, 3, 6, 8, 11, 5, 10]
    subtotals = [line for line in shown.lines if line.startswith("Subtotal ")]
    for line, name in zip(subtotals, ["Community", "Hospital"], strict=True):
        assert f"{analysis.subgroups.fits[name].estimate:.2f}".replace("-", "−") in line
    assert f"p = {analysis.subgroups.p:.2f}" in shown.line("Subgroup differences")
    assert order_in(picture("forest", analysis, subgroup_order=["Hospital", "Gone"]))[:2] == [1, 3]


def test_subgroups_run_from_low_to_high():
    frame = continuous(6).assign(intensity=np.repeat(["High", "Low", "Moderate"] * 2, 2))
    assert order_in(picture("forest", analysed(frame, subgroup="intensity"))) == [2, 5, 3, 6, 1, 4]


def test_the_risk_of_bias_panel():
    ((name, analysis),) = rated().analyses.items()
    shown = Picture(CHARTS["forest"].drawing(analysis, 1000, Look.of(rated(), name)))
    assert shown.line("Trial 2 ").endswith("% + + × + + ×")
    assert shown.line("Trial 3 ").endswith("% ? + + + ? ?")
    assert shown.line("Trial 8 ").endswith("%")
    assert "3, Missing outcome data" in shown.words
    without = rated().with_changes(name, figure={"bias": False})
    assert "bias" not in Picture(CHARTS["forest"].drawing(analysis, 1000, Look.of(without, name))).words


def test_a_long_forest_breaks_across_pages():
    pages = [Picture(page) for page in CHARTS["forest"].pages(review("many_trials"))]
    assert [trial for page in pages for trial in order_in(page)] == list(range(1, 151))
    assert len(pages) > 2
    assert all("Treatment Control" in page.lines and "Mean difference" in page.lines for page in pages)
    assert [bool(page.marks(fill="accent")) for page in pages] == [False] * (len(pages) - 1) + [True]
    assert pages[-1].squares, "the diamond is never alone on a page"


def test_any_options_at_any_width_give_a_tidy_plot():
    rng = np.random.default_rng(1)
    columns = ["n", "baseline", "outcome", "effect", "weight", "route"]
    for _ in range(60):
        name = rng.choice(["subgroups", "mixed_routes", "zero_cells", "one_trial"])
        options = FigureOptions(
            columns=[column for column in columns if rng.random() < 0.6],
            sheet_columns=["setting", "dose"][: rng.integers(3) * (name != "zero_cells")],
            treatment_name=rng.choice([None, *ODD_NAMES]),
            control_name=rng.choice([None, *ODD_NAMES]),
            decimals=rng.choice([None, 0, 4]),
            limits=[None, (0.5, 2), (0.99, 40) if name == "zero_cells" else (-40, 0.01)][rng.integers(3)],
        )
        look = Look(options, rated().bias() if rng.random() < 0.5 else None)
        for page in CHARTS["forest"].pages(review(name), rng.uniform(320, 1000), 900, look):
            Picture(page).assert_tidy()
            assert page.height <= 900
