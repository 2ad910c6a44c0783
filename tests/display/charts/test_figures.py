"""What must hold of every figure, for every awkward review."""

import json
from itertools import combinations

import altair as alt
import pytest
from chart_reviews import ODD_NAMES, REVIEWS, review

import pseudoipd as ipd
from pseudoipd.display.charts import CHARTS, chart, image, vega_lite
from pseudoipd.display.charts.lettering import STYLES, text_width


def text_boxes(rows):
    boxes = []
    for text in rows.get("labels", []) + rows.get("values", []):
        width, half = text_width(text["text"], text["style"]), STYLES[text["style"]].size / 2
        left = text["x"] - width * {"left": 0, "center": 0.5, "right": 1}[text["align"]]
        boxes.append((text["y"] - half, text["y"] + half, left, left + width, text["text"]))
    return sorted(boxes)


def assert_tidy(rows):
    frame, boxes = rows["boxes"][0], text_boxes(rows)
    for place, (top, bottom, left, right, text) in enumerate(boxes):
        assert left >= 0 and right <= frame["x2"] and top >= 0 and bottom <= frame["y2"], text
        for other in boxes[place + 1 : place + 30]:
            assert other[0] >= bottom or other[2] >= right or other[3] <= left, (text, other[4])
    for layer in ("points", "rules", "lines", "bands", "shapes"):
        for mark in rows.get(layer, []):
            assert 0 <= mark["x"] <= frame["x2"] and 0 <= mark["y"] <= frame["y2"], mark


@pytest.mark.parametrize("name", REVIEWS)
def test_nothing_overlaps_or_is_cut_off(name):
    analysis = review(name)
    for figure in CHARTS.values():
        for width in (600, 900):
            if rows := figure.rows(analysis, width):
                assert_tidy(rows)
                assert rows["tips"]
                assert set(rows) == {layer["data"]["name"] for layer in figure.spec(width)["layer"]}
                json.dumps(rows, allow_nan=False)
        assert "{" not in figure.caption(analysis)


@pytest.mark.parametrize("name", ["many_trials", "mixed_routes", "subgroups", "medians", "bcg"])
def test_pages_fit_the_paper(name):
    for key in CHARTS:
        for page in vega_lite(key, review(name), 660, page_height=620) or []:
            assert_tidy(page["datasets"])
            frame = page["datasets"]["boxes"][0]
            assert frame["x2"] <= 660 * 1.05 and frame["y2"] <= 620, key


def test_each_figure_is_drawn_where_it_applies():
    def drawn(name):
        return {key for key, figure in CHARTS.items() if figure.rows(review(name))}

    assert drawn("bcg") == {"estimators", "forest", "leave_one_out", "influence", "funnel"}
    assert not drawn("iron") & {"measures", "curve", "r_map", "baseline_effect", "quantiles"}
    assert not drawn("one_trial") & {"leave_one_out", "influence", "funnel"}
    assert drawn("calcium_weight") | drawn("subgroups") | drawn("medians") == set(CHARTS)


def test_a_table_of_medians_is_laid_out_once():
    one, other = (CHARTS["quantiles"].rows(review("medians").replace(r=r)) for r in (0.3, 0.4))
    assert one["lines"] is other["lines"]


def test_the_chart_is_valid_vega_lite():
    alt.LayerChart.from_dict(CHARTS["forest"].spec(dark=True))
    assert chart("estimators", review("bcg")).to_dict()["datasets"]["values"]


def test_labels_are_only_ever_data():
    (page,) = vega_lite("forest", review("mixed_routes"))
    rows = page.pop("datasets")
    assert {tip["tip"]["title"] for tip in rows["tips"]} >= set(ODD_NAMES[:3])
    assert not any(part in json.dumps(page) for part in ("alert", "Neil", "Multinational", "<b>"))


def test_files():
    analysis = review("mixed_routes")
    svg = image("forest", analysis, "svg").decode()
    assert ">&lt;script&gt;alert(1)&lt;/script&gt;</text>" in svg and "<script" not in svg
    assert image("estimators", analysis, "png").startswith(b"\x89PNG")
    assert image("estimators", analysis, "pdf").startswith(b"%PDF")


def test_bad_requests_say_what_will_work():
    with pytest.raises(ipd.DataError, match="Choose from estimators, forest"):
        chart("forrest", review("bcg"))
    with pytest.raises(ipd.DataError, match="does not apply"):
        image("curve", review("bcg"), "svg")
    with pytest.raises(ipd.DataError, match="svg, png or pdf"):
        image("forest", review("bcg"), "jpg")


@pytest.mark.parametrize("key", ["measures", "curve", "forest"])
def test_a_slider_move_changes_few_data_sets(key):
    one, other = (CHARTS[key].rows(review("subgroups").replace(r=r)) for r in (0.6, 0.61))
    assert one["values"] != other["values"]
    assert all(one[name] == other[name] for name in ("labels", "bands", "lines"))


def test_series_differ_in_more_than_colour():
    points = CHARTS["measures"].rows(review("sleep_apnea"))["points"]
    looks = {(point["tone"], point["shape"]) for point in points}
    assert len(looks) == 3
    assert all(one[1] != other[1] for one, other in combinations(looks, 2))


def words_in(key, analysis):
    rows = CHARTS[key].rows(analysis)
    return " ".join(row["text"] for row in rows["labels"] + rows["values"])


def test_a_model_that_assumes_no_heterogeneity_shows_no_i_squared():
    trials = ipd.example("sleep_apnea")
    assert "I²" in words_in("forest", ipd.analyse(trials))
    common = ipd.analyse(trials, random_treatment=False)
    assert "I²" not in words_in("forest", common)
    assert " 0%" not in words_in("estimators", common)


def test_an_interaction_from_a_correlation_set_for_one_trial_is_a_what_if():
    trials = ipd.example("sleep_apnea")
    assert "what-if" not in words_in("baseline_effect", ipd.analyse(trials))
    assumed = ipd.analyse(trials, r_by_study={"Egea": 0.3}, override=True)
    assert "what-if" in words_in("baseline_effect", assumed)
