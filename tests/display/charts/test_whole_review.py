"""The figures of a whole review, and of its risk of bias."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from chart_reviews import ODD_NAMES, continuous, rated
from pictures import Picture

import pseudoipd as ipd
from pseudoipd.display.charts import CHARTS, REVIEW_CHARTS, Look, chart, image


@cache
def several():
    """Two differences a thousand times apart, two SMDs and an odds ratio."""
    means = [
        continuous(6, seed, unit).assign(outcome=name)
        for seed, (name, unit) in enumerate({"Pain": 1, "Steps": 1000, "Mood": 1, ODD_NAMES[0]: 1}.items())
    ]
    counts = means[0][["study", "arm", "n", "setting"]].assign(outcome="Falls", events=[3, 8, 5, 9] * 3)
    whole = ipd.read_review(pd.concat([*means, counts]))
    for name in ("Mood", ODD_NAMES[0]):
        whole = whole.with_changes(name, measure="SMD", direction="lower")
    variants = {"Common effect": {"tau2_method": "FE", "test": "z"}, "99.9%": {"level": 0.999}}
    return whole.with_changes("Steps", direction="higher").with_planned(
        subgroups=["setting"], sensitivity=variants
    )


def shown(key, review, width=900):
    return Picture(REVIEW_CHARTS[key].drawing(review, width))


def test_the_overview_puts_each_outcome_on_its_own_axis_with_no_effect_in_line():
    review, overview = several(), shown("overview", several())
    axes = dict(zip(review.analyses, [0, 1, 2, 2, 3], strict=True))
    nulls = []
    for (name, analysis), diamond in zip(review.analyses.items(), overview.marks(fill="accent"), strict=True):
        fit = analysis.primary
        read = overview.ruler("x", fit.is_ratio, axes[name])
        assert np.array([fit.ci[0], fit.estimate, fit.ci[1]]) == read(diamond.xs[:3])
        nulls.append(np.interp(0, read([0, 2000]).expected, [0, 2000]))
    assert np.ptp(nulls) < 0.5
    sides = [line.split()[1:3] for line in overview.lines if line.startswith("←")]
    assert sides == [["Lower", "with"], ["Favours", "control"], ["Favours", "treatment"], ["Fewer", "with"]]
    assert overview.line("Pain").startswith(f"Pain 6 {continuous(6, 0).n.sum():.0f} MD")
    assert 'data-name="Steps"' in REVIEW_CHARTS["overview"].drawing(review).svg(tips=True)


def test_planned_subgroups_are_the_analyses_own():
    picture = shown("planned_subgroups", several())
    split = several().analyses["Pain"].replace(subgroup="setting").subgroups
    expected = np.array([split.fits[name].estimate for name in ("Community", "Hospital")])
    assert expected == picture.ruler("x")([mark.x for mark in picture.marks(corners=0)[:2]])
    assert picture.lines[3] == f"setting (difference: p = {split.p:.2f})"


def test_planned_sensitivity_gives_each_level_and_marks_changed_conclusions():
    picture, table = shown("planned_sensitivity", several()), several().sensitivity_table()
    assert picture.lines[0].endswith("Effect (CI) I² (CI) Level")
    assert [line.split()[-1] for line in picture.lines[2:5]] == ["95%", "95%", "99.9%"]
    assert len(picture.marks(fill="red", corners=3)) == table.differs.sum() + 1 > 1


def test_a_variant_with_another_measure_has_another_axis():
    review = rated().with_planned(sensitivity={"Standardised": {"measure": "SMD"}})
    (analysis,) = review.analyses.values()
    picture = shown("planned_sensitivity", review)
    expected = analysis.replace(measure="SMD").primary.estimate
    assert picture.ruler("x", which=1)(picture.marks(corners=0)[0].x) == expected


@pytest.mark.parametrize("key", REVIEW_CHARTS)
def test_every_figure_is_tidy_at_any_size(key):
    review = rated() if "planned" not in key and key != "overview" else several()
    for width, height in ((340, None), (740, 400), (1000, None)):
        pages = REVIEW_CHARTS[key].pages(review, width, height)
        assert pages and all(page.height <= (height or page.height) for page in pages)
        for page in pages:
            Picture(page).assert_tidy()
    assert chart(key, review).to_dict() and "{" not in REVIEW_CHARTS[key].caption(review)


def test_figures_that_do_not_apply_are_left_out():
    bare = ipd.Review.of(ipd.example("bcg"))
    assert [key for key, figure in REVIEW_CHARTS.items() if figure.drawing(bare)] == ["overview"]


def test_traffic_lights_have_a_sign_for_each_colour():
    lights = shown("traffic_lights", rated())
    assert lights.lines[:5] == [
        "Trial D1 D2 D3 D4 D5 Overall",
        "Trial 1 + + + + + +",
        "Trial 2 + + × + + ×",
        "Trial 3 ? + + + ? ?",
        "Trial 4 + i + + + i",
    ]
    assert lights.lines[8] == "Trial 8" and "A blank is unrated" in lights.words
    signs = {(round(text.x), round(text.y - 3.7)): text.words for text in lights.texts}
    pairs = {(disc.fill, signs[round(disc.x), round(disc.y)]) for disc in lights.marks(corners=0)}
    assert pairs == {("go", "+"), ("wait", "?"), ("stop", "×"), ("unknown", "i")}


def test_the_summary_shares_out_the_trials_or_the_weight():
    by_trials = shown("bias_summary", rated())
    assert np.array([75, 87.5]) == by_trials.ruler("x")(by_trials.marks(fill="stop")[0].xs[:2])
    ((name, analysis),) = rated().analyses.items()
    by_weight = Picture(CHARTS["bias_summary"].drawing(analysis, look=Look.of(rated(), name)))
    start, end = by_weight.ruler("x")(by_weight.marks(fill="stop")[0].xs[:2]).expected
    assert end - start == pytest.approx(analysis.primary.studies.weight[1], abs=0.1)


def test_one_analysis_of_a_review_is_drawn_with_its_saved_options():
    review = ipd.Review.from_json(several().with_changes("Pain", figure={"control_name": "Sham"}).to_json())
    assert b">Sham<" in image("forest", review, "svg", name="Pain", decimals=1)
    assert b">Sham<" not in image("forest", review, "svg", name="Mood")
    with pytest.raises(ipd.DataError) as refusal:
        chart("forest", review)
    assert refusal.value.choices["name"] == list(review.analyses)
