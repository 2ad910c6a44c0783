"""The panel's controls, without a browser."""

from html import escape

import ipywidgets as ui
import pytest
from explorer.sheets import HOSTILE

import pseudoipd as ipd
from pseudoipd.display.prose import headline
from pseudoipd.errors import SettingsError
from pseudoipd.settings import choices

CALCIUM = ipd.example("calcium_weight")


def walk(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from walk(child)


def same(explorer, trials, **settings):
    expected = ipd.analyse(trials, **settings)
    assert explorer.analysis.settings == expected.settings
    assert explorer.analysis.primary.ci == pytest.approx(expected.primary.ci, rel=1e-9)
    assert escape(headline(expected)) in explorer.headline.value


def explanation(control):
    return control.children[1].value


def test_first_control_is_the_correlation_and_the_model_follows():
    inputs = [one for one in walk(ipd.explore(CALCIUM)) if isinstance(one, ui.FloatSlider | ui.Dropdown)]
    assert isinstance(inputs[0], ui.FloatSlider)
    assert [one.description for one in inputs if "control" not in one.description][:6] == [
        "Correlation", "Residual variance", "Study effect", "Random-effects covariance", "Likelihood",
        "Interval method",
    ]  # fmt: skip


def test_every_setting_has_a_control_and_an_explanation():
    sidebar = ipd.explore(CALCIUM).sidebar
    missing = set(ipd.Settings.model_fields) - set(sidebar.controls)
    assert missing == {"r", "override", "r_by_study", "routes", "exclude"}
    assert all(explanation(control) for control in sidebar.controls.values())


@pytest.mark.parametrize(
    ("example", "names"),
    [
        ("sleep_apnea", ["variance", "study", "method", "df", "tau2_method", "test", "direction"]),
        ("lee2004", ["binary_model"]),
    ],
)
def test_each_choice_gives_what_analyse_gives(example, names):
    trials = ipd.example(example)
    explorer = ipd.explore(trials)
    for name in names:
        for value in choices(name):
            explorer.sidebar.controls[name].widget.value = value
            same(explorer, trials, **{name: value})
        explorer.update(**{name: ipd.Settings.model_fields[name].default})


def test_update_moves_the_controls_and_explorers_are_independent():
    one, other = ipd.explore(CALCIUM), ipd.explore(CALCIUM)
    one.update(r=-0.375, variance="arm", r_range=(0.2, 0.9))
    assert one.sidebar.correlation.main.widget.value == -0.38
    assert one.sidebar.controls["variance"].widget.value == "arm"
    assert one.sidebar.controls["r_range"].widget.value == "0.2 to 0.9"
    same(one, CALCIUM, r=-0.375, variance="arm", r_range=(0.2, 0.9))
    with pytest.raises(SettingsError):
        one.update(r=2)
    assert one.analysis.settings.r == -0.375
    same(other, CALCIUM)


def test_slider_overrides_only_when_no_correlation_is_missing():
    complete = ipd.example("hypertension")
    explorer = ipd.explore(complete)
    correlation = explorer.sidebar.correlation
    correlation.main.widget.set_state({"value": 0.1 + 0.2})
    assert correlation.override.widget.value
    same(explorer, complete, r=0.3, override=True)
    correlation.reset.click()
    same(explorer, complete)

    explorer = ipd.explore(CALCIUM)
    explorer.sidebar.correlation.main.widget.value = 0.3
    same(explorer, CALCIUM, r=0.3)


def test_the_browsers_late_echo_of_a_slider_is_not_a_move():
    explorer = ipd.explore(CALCIUM)
    slider = explorer.sidebar.correlation.main.widget
    drawn_at = slider.value
    explorer.update(r=0.725)
    slider.set_state({"value": drawn_at + 1e-15})
    same(explorer, CALCIUM, r=0.725)
    slider.set_state({"value": drawn_at + 1e-15})
    same(explorer, CALCIUM, r=drawn_at)


def test_correlation_by_role_and_by_trial():
    explorer = ipd.explore(CALCIUM, r=0.6)
    correlation, one_trial = explorer.sidebar.correlation, explorer.sidebar.one_trial
    correlation.linked.widget.value = False
    correlation.control.widget.value = 0.2
    r = {"treatment": 0.6, "control": 0.2}
    same(explorer, CALCIUM, r=r)

    assert one_trial.trial.widget.value == "Chee"
    assert one_trial.r.widget.disabled
    one_trial.trial.widget.value = "Jensen"
    one_trial.r.widget.value = 0.9
    one_trial.route.widget.value = "change"
    same(explorer, CALCIUM, r=r, r_by_study={"Jensen": 0.9}, routes={"Jensen": "change"})
    one_trial.reset.click()
    one_trial.route.widget.value = ""
    correlation.linked.widget.value = True
    same(explorer, CALCIUM, r=0.6)


def test_a_trial_is_offered_only_routes_that_can_be_set():
    offered = [route for _, route in ipd.explore(CALCIUM).sidebar.one_trial.route.widget.options if route]
    assert [ipd.Settings(routes={"A": route}).routes["A"] for route in offered] == offered != []


@pytest.mark.parametrize(
    ("example", "name", "reason"),
    [
        ("bcg", "variance", "continuous outcomes"),
        ("iron", "interaction", "baseline"),
        ("hypertension", "sd_ratio", "assumed"),
        ("calcium_weight", "nodes", "event counts"),
        ("calcium_weight", "quantile_method", "medians"),
    ],
)
def test_a_control_that_does_not_apply_says_why(example, name, reason):
    control = ipd.explore(example).sidebar.controls[name]
    assert control.widget.disabled
    assert reason in explanation(control)


def test_a_refused_value_changes_nothing():
    explorer = ipd.explore(CALCIUM)
    level = explorer.sidebar.controls["level"].widget
    level.value = "95"
    assert "Nothing was changed" in explorer.notice.value
    assert level.value == "0.95"
    level.value = "0.9"
    assert explorer.notice.value == ""
    same(explorer, CALCIUM, level=0.9)


def test_an_error_replaces_the_result_and_keeps_the_data():
    explorer = ipd.explore(CALCIUM)
    explorer.update(exclude=CALCIUM.studies)
    assert explorer.analysis is None
    assert "ipd-error" in explorer.headline.value
    assert "CI" not in explorer.headline.value
    assert explorer.export.quick_report.disabled
    explorer.update(exclude=())
    same(explorer, CALCIUM)


def test_pinned_result_stays_beside_the_live_one():
    explorer = ipd.explore(CALCIUM, r=0.9)
    explorer.pin.click()
    explorer.update(r=0.1)
    for r in (0.9, 0.1):
        assert f"Correlation: {r}" in explorer.comparison.value
        assert f"{-ipd.analyse(CALCIUM, r=r).primary.estimate:.2f}" in explorer.comparison.value
    explorer.pin.click()
    assert explorer.comparison.value == ""


def test_static_summary_keeps_text_as_text():
    explorer = ipd.explore(CALCIUM, outcome_name=HOSTILE)
    bundle = explorer._repr_mimebundle_()
    assert bundle["text/plain"] == headline(explorer.analysis)
    assert "&lt;img" in bundle["text/html"]
    assert "<img" not in bundle["text/html"] + explorer.headline.value
