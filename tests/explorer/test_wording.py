"""Advice in the panel names controls, not Python keywords."""

import re
from html import unescape

import pytest
from explorer.sheets import HOSTILE

import pseudoipd as ipd
from pseudoipd.explorer.controls.applicability import reasons
from pseudoipd.explorer.results.cards import View, cards
from pseudoipd.explorer.session import Session, explain
from pseudoipd.explorer.wording import for_panel

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")
KEYWORD = re.compile(r"[a-z]=|two_stage")


def first_trials(name, count):
    trials = ipd.example(name)
    return {"trials": trials, "exclude": trials.studies[count:]}


@pytest.mark.parametrize(
    ("count", "settings", "advice"),
    [
        (
            2,
            {"interaction": True},
            "“Interaction” unticked; “Headline analysis” set to “Two-stage interaction”",
        ),
        (2, {"study": "random"}, "“Random-effects covariance” set to “Diagonal”"),
        (1, {}, "“Study effect” set to “Stratified”, “Random treatment effect” unticked"),
    ],
)
def test_a_model_that_cannot_be_fitted_names_the_controls_to_change(count, settings, advice):
    with pytest.raises(ipd.DataError) as raised:
        ipd.one_stage(**first_trials("sleep_apnea", count), **settings)
    assert advice in explain(raised.value)
    assert not KEYWORD.search(explain(raised.value))


def test_a_refused_value_is_named_as_its_control_is():
    explorer = ipd.explore("sleep_apnea")
    explorer.sidebar.controls["level"].widget.value = "95"
    assert "Confidence level = " in explorer.notice.value


def test_an_unread_sheet_points_to_the_menu():
    session = Session().with_file("a.csv", b"study,arm,n,foo\nA,control,9,1.5\nA,treatment,9,2.5\n")
    assert "“Correct the columns” ('foo' → " in explain(session.error)
    assert not KEYWORD.search(explain(session.error))


def test_a_trial_set_aside_points_to_the_menu():
    rows = ["A,control", "A,drug", "B,blue", "B,red"]
    sheet = "study,arm,n,mean,sd\n" + "".join(f"{row},20,{5 + at},2\n" for at, row in enumerate(rows))
    session = Session().with_file("a.csv", sheet.encode()).with_reading(control=["control"])
    card = cards("Data")["table:set_aside"](View(session.analysis, None, 800, False))
    assert "name one with “Control arms”" in unescape(card["html"])


@pytest.mark.parametrize("name", [HOSTILE, "Lee (control= 20, time=.5)", "r=0.5", "time={{ 7*7 }}"])
def test_labels_are_left_as_typed(name):
    assert for_panel(name) == name


def test_diagnostics_says_why_two_trials_have_none():
    def shown(count):
        view = View(ipd.analyse(**first_trials("sleep_apnea", count)), None, 800, False)
        return [key for key, card in cards("Diagnostics").items() if card(view)]

    assert shown(2)[0] == "text:too_few"
    assert "chart:leave_one_out" not in shown(2)
    assert shown(3)[0] == "chart:leave_one_out"


def test_one_trial_of_counts_has_no_use_for_quadrature():
    options = first_trials("bcg", 1)
    assert "binary_method" in reasons(Session(trials=options.pop("trials")).with_settings(**options))
