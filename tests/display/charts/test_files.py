"""Figures as files and as Altair charts."""

import io
import json
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pytest
import vl_convert
from chart_reviews import ODD_NAMES, continuous, review
from pictures import Picture
from PIL import Image
from pypdf import PdfReader

import pseudoipd as ipd
from pseudoipd.display.charts import CHARTS, chart, image


@pytest.mark.parametrize("width_mm", [85, 180])
def test_every_format_has_the_printed_width_and_the_resolution(width_mm):
    def file(kind, **options):
        return io.BytesIO(image("forest", review("sleep_apnea"), kind, width_mm=width_mm, dpi=200, **options))

    assert ElementTree.parse(file("svg")).getroot().get("width") == f"{width_mm}.00mm"
    (page,) = PdfReader(file("pdf")).pages
    assert float(page.mediabox.width) == pytest.approx(width_mm / 25.4 * 72, abs=0.01)
    assert "43.7" in page.extract_text(), "a baseline mean, as text"
    for kind, mode in (("png", "RGBA"), ("tiff", "RGB")):
        pixels = Image.open(file(kind))
        assert pixels.format == kind.upper() and pixels.mode == mode
        assert pixels.width == pytest.approx(width_mm / 25.4 * 200, abs=1)
        assert pixels.info["dpi"] == pytest.approx((200, 200), abs=0.02)
    assert Image.open(file("tiff", grey=True)).mode == "L"
    assert np.ptp(np.array(Image.open(file("png", grey=True)))[..., :3], axis=2).max() == 0


@pytest.mark.parametrize("key", ["forest", "funnel", "curve"])
def test_the_pixels_are_what_another_program_makes_of_the_svg(key):
    drawing = CHARTS[key].drawing(review("calcium_weight"))
    files = drawing.png(220), vl_convert.svg_to_png(drawing.file("svg").decode(), scale=2)
    size = round(drawing.width / 3), round(drawing.height / 3)
    ours, theirs = (
        np.array(Image.open(io.BytesIO(file)).convert("RGB").resize(size), float) for file in files
    )
    assert ours.std() > 10
    assert np.abs(ours - theirs).max() < 60 and np.abs(ours - theirs).mean() < 2


def test_labels_stay_text():
    analysis = review("mixed_routes")
    svg = image("forest", analysis, "svg", 1200).decode()
    assert ">&lt;script&gt;alert(1)&lt;/script&gt;</text>" in svg and "<script" not in svg
    assert any(tip.startswith(ODD_NAMES[2]) for tip in Picture(CHARTS["forest"].drawing(analysis)).tips)
    printed = PdfReader(io.BytesIO(image("forest", analysis, "pdf", 1200))).pages[0].extract_text()
    assert all(name in printed for name in ODD_NAMES[1:5])
    spec = chart("forest", analysis).to_dict()
    assert "alert" in json.dumps(spec.pop("datasets"))
    assert not any(part in json.dumps(spec) for part in ("alert", "Neil", "Multinational", "<b>"))


@pytest.mark.parametrize("kind", ["pdf", "png", "tiff"])
def test_a_letter_that_no_font_has_is_an_error(kind):
    unassigned = "\u0378"
    analysis = ipd.analyse(ipd.Trials.from_frame(continuous(3, names=[f"Жуков {unassigned}"])))
    with pytest.raises(ipd.DataError) as refusal:
        image("forest", analysis, kind)
    assert refusal.value.note.facts["letters"] == [unassigned]
    assert unassigned in image("forest", analysis, "svg").decode()


def test_bad_requests_say_what_will_work():
    with pytest.raises(ipd.DataError, match="Choose from estimators, forest"):
        chart("forrest", review("bcg"))
    with pytest.raises(ipd.DataError, match="does not apply"):
        image("curve", review("bcg"), "svg")
    with pytest.raises(ipd.DataError, match="svg, png, pdf or tiff"):
        image("forest", review("bcg"), "jpg")
    with pytest.raises(ipd.DataError, match="lower axis limit"):
        image("forest", review("bcg"), "svg", limits=(2, 1))
    with pytest.raises(ipd.DataError, match="million pixels"):
        image("forest", review("many_trials"), "tiff", dpi=1200)
    with pytest.raises(ipd.DataError, match="under 5 points") as refusal:
        image("forest", review("huge_unit"), "pdf", width_mm=60)
    assert image("forest", review("huge_unit"), "svg", width_mm=refusal.value.choices["width_mm"][0])


def test_a_funnel_is_an_ordinary_chart_of_the_trials_own_numbers():
    studies, funnel = review("bcg").primary.studies, chart("funnel", review("bcg"))
    trials = funnel.layer[-1]
    assert trials.data.estimate.to_numpy() == pytest.approx(np.exp(studies.estimate))
    assert trials.data.se.to_numpy() == pytest.approx(studies.se)
    assert trials.data.label.tolist() == studies.study.tolist()
    assert trials.to_dict()["encoding"]["x"]["scale"]["type"] == "log"
    restyled = trials.encode(color=alt.value("hotpink")).mark_square()
    assert vl_convert.vegalite_to_svg(restyled.to_dict()).count('fill="hotpink"') == 13


@pytest.mark.parametrize(
    "key", ["forest", "curve", "r_map", "sd_ratios", "specifications", "baseline_effect"]
)
def test_charts_are_valid_vega_lite_and_say_what_the_picture_says(key):
    analysis = review("sleep_apnea" if key == "baseline_effect" else "calcium_weight")
    drawn = vl_convert.vegalite_to_svg(chart(key, analysis).to_dict())
    assert "NaN" not in drawn and "95% CI" in drawn
    assert "mean difference" in drawn
