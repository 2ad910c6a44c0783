"""One analysis and its controls, without a browser."""

import ipywidgets as ui
import pytest
from explorer.driver import Driver, is_hidden
from explorer.sheets import HOSTILE

import pseudoipd as ipd
from pseudoipd.display.prose import headline
from pseudoipd.errors import SettingsError
from pseudoipd.explorer import typed
from pseudoipd.explorer.advice import explain
from pseudoipd.notes import Note, Remedy
from pseudoipd.settings import choices

CALCIUM = ipd.example("calcium_weight")


def shown(widget):
    if not is_hidden(widget):
        yield widget
        for child in getattr(widget, "children", ()):
            yield from shown(child)


def same(driver, trials, **settings):
    expected = ipd.analyse(trials, **settings)
    assert driver.analysis.settings == expected.settings
    assert driver.analysis.primary.ci == pytest.approx(expected.primary.ci, rel=1e-9)
    assert headline(expected) in driver.text("top")


def explanation(control):
    return control.children[1].value


def test_first_control_is_the_correlation_and_the_model_follows():
    inputs = [one for one in shown(ipd.explore(CALCIUM)) if isinstance(one, ui.FloatSlider | ui.Dropdown)]
    assert isinstance(inputs[0], ui.FloatSlider)
    assert [one.description for one in inputs] == [
        "Correlation", "Residual variance", "Study effect", "Random-effects covariance", "Likelihood",
        "Interval method",
    ]  # fmt: skip


def test_every_setting_has_a_control_and_an_explanation():
    driver = Driver(CALCIUM)
    fields = {
        name: field
        for group in driver.explorer.sidebar.groups.values()
        for name, field in group.fields.items()
    }
    assert ipd.Settings.model_fields.keys() - fields.keys() == {"r", "override", "exclude"}
    assert all(field.title and field.description for field in fields.values())


@pytest.mark.parametrize(
    ("example", "names"),
    [
        ("sleep_apnea", ["variance", "study", "method", "df", "tau2_method", "test", "direction", "preset"]),
        ("lee2004", ["binary_model"]),
    ],
)
def test_each_choice_gives_what_analyse_gives(example, names):
    trials = ipd.example(example)
    driver = Driver(trials)
    for name in names:
        for value in choices(name):
            same(driver.set(name, value), trials, **{name: value})
        driver.explorer.update(**{name: ipd.Settings.model_fields[name].default})


def test_update_moves_the_controls_and_explorers_are_independent():
    one, other = Driver(CALCIUM), Driver(CALCIUM)
    one.explorer.update(r=-0.375, variance="arm", r_range=(0.2, 0.9))
    assert one.explorer.sidebar.correlation.main.widget.value == -0.38
    assert one.control("variance").widget.value == "arm"
    assert one.control("r_range").widget.value == "0.2 to 0.9"
    same(one, CALCIUM, r=-0.375, variance="arm", r_range=(0.2, 0.9))
    with pytest.raises(SettingsError):
        one.explorer.update(r=2)
    assert one.analysis.settings.r == -0.375
    same(other, CALCIUM)


def test_slider_overrides_only_when_no_correlation_is_missing():
    complete = ipd.example("hypertension")
    driver = Driver(complete)
    correlation = driver.explorer.sidebar.correlation
    correlation.main.widget.set_state({"value": 0.1 + 0.2})
    assert correlation.override.widget.value
    same(driver, complete, r=0.3, override=True)
    correlation.reset.click()
    same(driver, complete)
    same(Driver(CALCIUM).slide(0.3), CALCIUM, r=0.3)


def test_the_browsers_late_echo_of_a_slider_is_not_a_move():
    driver = Driver(CALCIUM)
    slider = driver.explorer.sidebar.correlation.main.widget
    drawn_at = slider.value
    driver.explorer.update(r=0.725)
    slider.set_state({"value": drawn_at + 1e-15})
    same(driver, CALCIUM, r=0.725)
    slider.set_state({"value": drawn_at + 1e-15})
    same(driver, CALCIUM, r=drawn_at)


def test_correlation_by_role_and_by_trial():
    driver = Driver(CALCIUM, r=0.6)
    correlation, [one_trial] = driver.explorer.sidebar.correlation, driver.control("routes").body.children
    correlation.linked.widget.value = False
    correlation.control.widget.value = 0.2
    r = {"treatment": 0.6, "control": 0.2}
    same(driver, CALCIUM, r=r)

    assert one_trial.trial.widget.value == "Chee"
    assert one_trial.r.widget.disabled
    one_trial.trial.widget.value = "Jensen"
    one_trial.r.widget.value = 0.9
    one_trial.route.widget.value = "change"
    same(driver, CALCIUM, r=r, r_by_study={"Jensen": 0.9}, routes={"Jensen": "change"})
    one_trial.reset.click()
    one_trial.route.widget.value = ""
    correlation.linked.widget.value = True
    same(driver, CALCIUM, r=0.6)


@pytest.mark.parametrize(
    ("example", "settings", "name"),
    [
        ("hypertension", {}, "sd_ratio"),
        ("calcium_weight", {}, "quantile_method"),
        ("calcium_weight", {"effect": "change"}, "variance"),
        ("calcium_weight", {"effect": "change"}, "df"),
        ("calcium_weight", {}, "tau_scale"),
    ],
)
def test_a_control_that_cannot_move_the_headline_is_hidden(example, settings, name):
    assert is_hidden(Driver(example, **settings).control(name))


def test_a_lone_idle_control_says_why_and_one_that_is_set_can_be_put_back():
    driver = Driver(CALCIUM, variance="arm")
    assert driver.control("covariance").widget.disabled
    assert "one random effect" in explanation(driver.control("covariance"))
    variance = driver.set("effect", "followup").control("variance")
    assert (is_hidden(variance), variance.widget.disabled) == (False, False)
    assert "two-stage" in explanation(variance)
    assert driver.explorer.sidebar.correlation.main.widget.disabled


def test_controls_for_another_kind_of_outcome_and_for_no_data_are_hidden():
    counts, means = (ipd.explore(name).sidebar for name in ("bcg", "calcium_weight"))
    for sidebar, hidden in ((counts, [True, True, False]), (means, [False, False, True])):
        parts = [
            sidebar.correlation,
            sidebar.groups["One-stage model"],
            sidebar.groups["Model for event counts"],
        ]
        assert list(map(is_hidden, parts)) == hidden
    assert not any(isinstance(one, ui.FloatSlider | ui.Dropdown) for one in shown(ipd.explore()))


def test_what_is_typed_beside_a_slider_takes_a_comma_and_is_never_clipped():
    driver = Driver(CALCIUM)
    same(driver.type_beside("r", "0,7"), CALCIUM, r=0.7)
    for text in ("80", "1", "high", "0.7.1", ""):
        assert "Nothing was changed" in driver.type_beside("r", text).text("notice")
        assert "Correlation" in driver.text("notice")
        same(driver, CALCIUM, r=0.7)


def test_number_boxes_take_commas_and_a_refused_value_changes_nothing():
    driver = Driver(CALCIUM).set("level", "95")
    assert "Confidence level" in driver.text("notice")
    assert driver.control("level").widget.value == "0.95"
    assert "Confidence level" in driver.act("Data").text("notice")  # the click that left the box
    driver.set("level", "0,9").set("r_range", "0,2 to 0,9").set("important_difference", "1,5")
    assert driver.act("Dismiss").text("notice") == ""
    same(driver, CALCIUM, level=0.9, r_range=(0.2, 0.9), important_difference=1.5)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("−0,25", (-0.25,)),
        ("0,125", (0.125,)),
        (",5", (0.5,)),
        ("8-16", (8, 16)),
        ("-2 to -1,5", (-2, -1.5)),
        ("-2, 3", (-2, 3)),
        ("0,2 0,9", (0.2, 0.9)),
        ("30; 50;70", (30, 50, 70)),
        ("1e-3", (0.001,)),
    ],
)
def test_numbers_as_people_type_them(text, numbers):
    assert typed.numbers(text, "Box") == numbers


@pytest.mark.parametrize("text", ["1,200", "1,2,3", "nan", "inf", "1_0", "5%", "1e999"])
def test_a_number_that_could_be_read_two_ways_is_refused(text):
    with pytest.raises(ipd.DataError, match="Box"):
        typed.number(text, "Box")


def test_remedies_name_controls_and_a_users_words_are_left_alone():
    remedies = [Remedy("measure", "SMD", "to standardise them"), Remedy("override", True)]
    error = ipd.DataError(Note('The arm "control=20" differs.', remedies=remedies))
    assert explain(error) == (
        'The arm "control=20" differs. Set “Effect measure” to “Standardised mean difference” to standardise '
        "them, or “Override reported correlations” on."
    )


def test_an_error_replaces_the_result_and_keeps_the_data():
    driver = Driver(CALCIUM)
    driver.explorer.update(exclude=CALCIUM.studies)
    assert driver.analysis is None
    assert driver.html("top").select(".ipd-error")
    assert "CI" not in driver.text("top")
    assert driver.html("top").find(string="Download report").parent.has_attr("disabled")
    driver.act("Data").act("Include Chee", True)
    same(driver, CALCIUM, exclude=CALCIUM.studies[1:])


def test_a_moderators_refusal_leaves_the_main_result():
    trials = ipd.read(CALCIUM.to_frame().dropna(axis="columns", how="all").assign(setting="clinic"))
    driver = Driver(trials).set("moderators", ("setting",))
    assert driver.analysis.primary.ci == ipd.analyse(trials).primary.ci
    assert "setting" in driver.text("text:refusals")


def test_the_priors_slider_spans_the_outcomes_own_scale():
    driver = Driver(CALCIUM).set("bayes", True)
    slider = driver.control("tau_scale").widget
    assert slider.min < 1 < slider.value < 10 < slider.max
    same(driver.set("tau_scale", 2.5), CALCIUM, bayes=True, tau_scale=2.5)
    same(driver.type_beside("tau_scale", ""), CALCIUM, bayes=True)


def test_what_referees_ask_for_stays_out_of_sight_until_it_is_wanted():
    driver, wanted = (
        Driver("bcg").act("Diagnostics"),
        {"table:adjustments", "chart:trim_and_fill", "chart:cumulative"},
    )
    assert not wanted & set(driver.cards)
    driver.act("Show: Trim-and-fill, PET-PEESE and a selection model", True)
    assert wanted <= set(driver.act("Show: The pool as each trial was added, by year", True).cards)
    assert driver.act("Results").text("table:conventions") == ""
    assert "RevMan 5" in driver.set("preset", "revman5").text("table:conventions")


def test_each_numeric_moderator_gets_a_curve_and_its_knots():
    frame = ipd.example("hypertension").to_frame().dropna(axis="columns", how="all")
    trials = ipd.read(frame.assign(dose=frame.index // 2 * 1.5))
    driver = Driver(trials).set("moderators", ("dose",))
    driver.control("curves").controls["dose"].widget.value = "window"
    driver.control("knots").controls["dose"].widget.value = "4,5; 9"
    same(driver, trials, moderators="dose", curves={"dose": "window"}, knots={"dose": (4.5, 9)})


def test_each_unknown_cluster_size_is_asked_for_in_place():
    frame = ipd.example("hypertension").to_frame().dropna(axis="columns", how="all")
    first, second = frame["study"].unique()[:2]
    trials = ipd.read(frame.assign(design=["cluster"] * 4 + ["parallel"] * (len(frame) - 4)))
    driver = Driver(trials)
    name = driver.session.name
    assert driver.act(f"{name}: cluster size in {first}", "12,5").analysis is None
    same(driver.act(f"{name}: cluster size in {second}", "8"), trials, cluster_size={first: 12.5, second: 8})


def test_a_pin_stays_beside_the_live_result_and_under_its_own_level():
    driver = Driver(CALCIUM, r=0.9).act("Pin").slide(0.1)
    for r in (0.9, 0.1):
        assert f"Correlation: {r}" in driver.text("pinned")
        assert f"{-ipd.analyse(CALCIUM, r=r).primary.estimate:.2f}" in driver.text("pinned")
    assert "Pinned" in driver.text("chart:estimators")
    driver.set("level", "0.8")
    assert "Pinned" not in driver.text("chart:estimators")
    pinned, live = (row.get_text(" ") for row in driver.html("pinned").select("tbody tr"))
    assert ("95% CI" in pinned, "80% CI" in live) == (True, True)
    assert driver.act("Unpin").text("pinned") == ""


def test_undo_and_redo_step_through_every_action_and_a_drag_is_one():
    driver = Driver(CALCIUM)
    states = [driver.review]
    driver.slide(0.3).slide(0.31).slide(0.32)
    states.append(driver.review)
    states.append(driver.set("variance", "arm").review)
    states.append(driver.act("Data").act("Include Lau", False).review)
    states.append(driver.act("Chee, treatment, n", "90").review)
    driver.act("Results").set("level", "95")  # neither moving about nor a refusal is a step
    for state in reversed(states[:-1]):
        assert driver.act("Undo").review is state
    assert driver.explorer.sidebar.correlation.reset.disabled
    assert driver.html("trail").select_one("[data-act=Undo]").has_attr("disabled")
    for state in states[1:]:
        assert driver.act("Redo").review is state
    same(driver, CALCIUM.edit("Chee", "treatment", n=90), r=0.32, variance="arm", exclude="Lau")
    driver.act("Undo").set("study", "random")
    assert driver.session.future == ()


def test_static_summary_keeps_text_as_text():
    explorer = ipd.explore(CALCIUM, outcome_name=HOSTILE)
    bundle = explorer._repr_mimebundle_()
    assert bundle["text/plain"] == headline(explorer.analysis)
    assert "&lt;img" in bundle["text/html"]
    assert "<img" not in bundle["text/html"]
