import pytest
from chart_reviews import review

from pseudoipd.display.charts import CHARTS
from pseudoipd.display.charts.parts.lettering import text_width


@pytest.mark.parametrize("width", [340, 900])
def test_real_text_is_no_wider_than_the_layout_assumes_and_stays_text(page, width):
    drawing = CHARTS["forest"].drawing(review("mixed_routes"), width)
    page.set_content(drawing.svg(tips=True))
    widths = page.eval_on_selector_all("text", "nodes => nodes.map((node) => node.getComputedTextLength())")
    for text, real in zip(drawing.canvas.texts, widths, strict=True):
        assert real <= 1.02 * text_width(text.text, text.style) + 1, text
    assert page.locator("svg").bounding_box()["width"] == width
    assert page.locator(".ipd-tip").nth(1).text_content().startswith("<script>alert(1)</script>\n")
    assert not page.locator("script").count() and not page.outside_requests
