import json

import pytest
import vl_convert
from chart_reviews import review

from pseudoipd.display.charts import CHARTS
from pseudoipd.display.charts.lettering import text_width

EMBED = """async (spec) => {
  window.shown = (await vegaEmbed("div", JSON.parse(spec), {actions: false, renderer: "svg"})).view;
}"""
FILL = """async (datasets) => {
  for (const [name, rows] of Object.entries(JSON.parse(datasets))) shown.data(name, rows);
  await shown.resize().runAsync();
  const attributes = (node) => [...node.attributes].map((each) => `${each.name}=${each.value}`).sort();
  const marks = [...document.querySelectorAll("svg, .role-mark > *")];
  return marks.map((node) => [attributes(node), node.children.length || node.textContent]);
}"""


@pytest.fixture(scope="module")
def bundle():
    return vl_convert.javascript_bundle()


@pytest.fixture
def show(page, bundle):
    page.set_content("<div></div>")
    page.add_script_tag(content=bundle)

    def show(rows, embed=True):
        if embed:
            page.evaluate(EMBED, json.dumps(CHARTS["forest"].spec()))
        return page.evaluate(FILL, json.dumps(rows))

    return show


def test_a_refilled_view_equals_a_new_one(show):
    steps = [("forest", "bcg"), ("curve", "subgroups"), ("forest", "one_trial"), ("measures", "sleep_apnea")]
    figures = [CHARTS[key].rows(review(name)) for key, name in steps]
    refilled = [show(rows, embed=rows is figures[0]) for rows in figures]
    assert refilled == [show(rows) for rows in figures]


def test_real_text_is_as_wide_as_the_layout_assumes_and_stays_text(show, page):
    rows = CHARTS["forest"].rows(review("mixed_routes"))
    show(rows)
    widths = page.eval_on_selector_all("text", "nodes => nodes.map((node) => node.getComputedTextLength())")
    for text, width in zip(rows["labels"] + rows["values"], widths, strict=True):
        assert width <= 1.02 * text_width(text["text"], text["style"]) + 1, text

    tip, frame = rows["tips"][1], page.locator("svg").bounding_box()
    page.mouse.move(frame["x"] + 20, frame["y"] + (tip["y"] + tip["y2"]) / 2)
    assert page.locator("#vg-tooltip-element h2").inner_text() == "<script>alert(1)</script>"
    assert not page.outside_requests
