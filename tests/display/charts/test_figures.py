"""What must hold of every figure, for every awkward review."""

import pickle

import pytest
from chart_reviews import REVIEWS, rated, review
from pictures import Picture, picture

import pseudoipd as ipd
from pseudoipd.display.charts import CHARTS, Look
from pseudoipd.display.charts.figure import PLAIN, draw
from pseudoipd.display.charts.parts.tones import palette


@pytest.mark.parametrize("name", REVIEWS)
def test_nothing_overlaps_or_is_cut_off_on_a_phone_a_page_or_a_desk(name):
    analysis = review(name)
    for key, figure in CHARTS.items():
        described = figure.describe(analysis, PLAIN)
        for width, height in ((340, None), (660, 620), (1000, None)) if described else ():
            for page in draw(described, width, height, PLAIN.options):
                Picture(page).assert_tidy()
                assert page.width <= width and page.height <= (height or page.height), key
                assert page.canvas.hovers and page.type_size > 4.9, key
        assert "{" not in figure.caption(analysis)


def test_each_figure_is_drawn_where_it_applies():
    def drawn(analysis, look=PLAIN):
        return {key for key, figure in CHARTS.items() if figure.describe(analysis, look)}

    assert drawn(review("bcg")) == {
        "estimators",
        "forest",
        "leave_one_out",
        "influence",
        "funnel",
        "trim_and_fill",
        "cumulative",
    }
    assert not drawn(review("iron")) & {"measures", "curve", "r_map", "baseline_effect", "quantiles"}
    assert not drawn(review("one_trial")) & {"leave_one_out", "influence", "funnel"}
    ((name, with_bias),) = rated().analyses.items()
    others = [
        drawn(review(name))
        for name in ("calcium_weight", "subgroups", "medians", "bayes", "clusters", "lopsided")
    ]
    assert drawn(with_bias, Look.of(rated(), name)).union(*others) == set(CHARTS)


def test_a_drawing_can_be_sent_to_another_process():
    drawing = CHARTS["forest"].drawing(review("bcg"))
    assert pickle.loads(pickle.dumps(drawing)).svg() == drawing.svg()


def test_series_differ_in_more_than_colour():
    shown = picture("measures", review("sleep_apnea"))
    corners = {tone: shown.marks(fill=tone)[0].corners for tone in ("green", "blue", "red")}
    assert len(set(corners.values())) == 3


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("grey", [False, True])
def test_text_and_marks_stand_out_from_the_page(dark, grey):
    """By the contrast ratios of WCAG 2: 4.5 for text, and 3 for graphics."""

    def contrast(one, other):
        lights = []
        for tone in (one, other):
            parts = [part / 255 for part in bytes.fromhex(palette(dark, grey)[tone][1:])]
            red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
            lights.append(0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)
        return max(lights) / min(lights)

    assert all(
        contrast(tone, page) > 4.5 for tone in ("ink", "muted", "accent") for page in ("paper", "wash")
    )
    assert all(contrast("sign", tone) > 4.5 for tone in ("go", "wait", "stop", "unknown"))
    assert all(contrast(tone, "paper") > 3 for tone in ("blue", "red", "green", "purple", "amber"))


def test_a_model_that_assumes_no_heterogeneity_shows_no_i_squared():
    trials = ipd.example("sleep_apnea")
    assert "I²" in picture("forest", ipd.analyse(trials)).words
    common = ipd.analyse(trials, random_treatment=False)
    assert "I²" not in picture("forest", common).words
    assert "%" not in picture("estimators", common).line("One-stage")


def test_an_interaction_from_a_correlation_set_for_one_trial_is_a_what_if():
    trials = ipd.example("sleep_apnea")
    assert "what-if" not in picture("baseline_effect", ipd.analyse(trials)).words
    assumed = ipd.analyse(trials, r_by_study={"Egea": 0.3}, override=True)
    assert "what-if" in picture("baseline_effect", assumed).words
