"""The pages of a whole review, without a browser."""

import pytest
from explorer.driver import Driver, is_hidden
from explorer.reviews import TRIALS, review_sheet
from review.test_directions import SHEET as OPPOSITE_SCALES
from whole_reviews import long_sheet

import pseudoipd as ipd
from pseudoipd.review.bias import COLUMN

SHEET = review_sheet()
PAIN, SLEEP = "Pain, 24 weeks", "Sleep, 24 weeks"


@pytest.fixture(scope="module")
def review():
    return ipd.read_review(SHEET, control="Yoga")


@pytest.fixture
def driver(review):
    return Driver(review)


def alone(outcome="Pain", time="24 weeks", **settings):
    return ipd.analyse(ipd.read(SHEET, outcome=outcome, time=time, control="Yoga"), **settings)


def same(analysis, expected):
    assert analysis.primary.ci == pytest.approx(expected.primary.ci, rel=1e-7)


def test_one_answer_in_the_overview_serves_every_outcome_that_asks_it():
    driver = Driver().upload("review.csv", SHEET).act("The whole review")
    assert driver.analysis is None
    [question] = driver.html("questions").select(".ipd-asking")
    driver.act(question.find("button", string="Yoga")["data-act"])
    assert driver.review.waiting == {}
    same(driver.review.analyses[SLEEP], alone("Sleep"))
    assert len(driver.act("Undo").review.waiting) == 4


def test_trials_with_different_controls_have_them_all_ticked():
    sheet = SHEET.replace("Berg 2014,Yoga", "Berg 2014,Walking")
    driver = Driver().upload("review.csv", sheet).act("The whole review")
    driver.act(f"{PAIN}: Yoga", True).act(f"{PAIN}: Walking", True).act(f"{PAIN}: these are the controls")
    same(driver.review.analyses[SLEEP], alone("Sleep"))


def test_every_page_draws(driver):
    for tab in (
        "Overview",
        "Sheet",
        "Groupings",
        "Planned",
        "Risk of bias",
        "Findings",
        "Characteristics",
        "Export",
    ):
        assert driver.act(tab).failures == {}
        assert driver.cards


def test_the_overviews_slider_moves_every_outcome_and_names_each_changed_conclusion(driver):
    driver.act(f"Open {PAIN}").slide(0.2).act("The whole review").slide(0.95)
    same(driver.review.analyses[PAIN], alone(r=0.2))
    for outcome in ("Sleep", "Grip", "Chair rise"):
        before, after = alone(outcome), alone(outcome, r=0.95)
        same(driver.review.analyses[f"{outcome}, 24 weeks"], after)
        is_clear = [one.primary.ci[0] * one.primary.ci[1] > 0 for one in (before, after)]
        assert (outcome in driver.text("top")) == (is_clear[0] != is_clear[1])
    assert "1 conclusion changes" in driver.text("top")
    assert PAIN in driver.explorer.sidebar.correlation.main.children[1].value


def test_methods_are_shared_from_the_overview_and_an_analysis_may_depart_from_them(driver):
    assert is_hidden(driver.explorer.sidebar.groups["Outcome"])
    driver.set("variance", "arm").act("Open an analysis", {"name": PAIN})
    same(driver.analysis, alone(variance="arm"))
    same(driver.set("variance", "study").analysis, alone())
    same(driver.review.analyses[SLEEP], alone("Sleep", variance="arm"))
    assert driver.set("variance", "arm").review.recipes[PAIN].settings == {}


def test_a_change_of_outcome_keeps_the_work_and_never_shows_anothers_pin(driver):
    driver.act(f"Open {PAIN}").slide(0.8).act("Pin").act("Analysis", SLEEP)
    same(driver.analysis, alone("Sleep"))
    assert driver.text("pinned") == ""
    assert "Pinned" not in driver.text("chart:estimators")
    same(driver.act("Analysis", PAIN).analysis, alone(r=0.8))
    assert "Pinned" in driver.text("chart:estimators")
    driver.act("Data").act("Outcome", "Grip").act("Results")
    assert "Pinned" not in driver.text("chart:estimators")


def test_analyses_are_added_renamed_and_removed(driver):
    driver.act("Outcome to add", "Sleep").act("Add an analysis").act("Visit", "6 weeks")
    same(driver.analysis, alone("Sleep", "6 weeks"))
    driver.act("Leave out a kind of trial, Setting: home", True)
    same(driver.analysis, alone("Sleep", "6 weeks", exclude=TRIALS[1:6:2]))
    driver.act("The whole review").act("Rename Sleep, 6 weeks").act("New name for Sleep, 6 weeks", PAIN)
    assert "Another analysis" in driver.text("notice")
    driver.act("New name for Sleep, 6 weeks", "Early sleep").act(f"Remove {PAIN}")
    assert list(driver.review.recipes) == [SLEEP, "Grip, 24 weeks", "Chair rise, 24 weeks", "Early sleep"]


def test_an_outcomes_direction_is_set_from_the_overview(driver):
    assert "benefit" not in driver.text("top")
    assert "1 shows a benefit" in driver.act("Better for Grip, 24 weeks", "Higher").text("top")
    assert "1 shows a harm" in driver.act("Better for Grip, 24 weeks", "Lower").text("top")


def test_groupings_are_made_changed_and_removed(driver):
    driver.act("Groupings").act("Gather visits").act("Gather visits: Name", "Early").act(
        "Gather visits: save"
    )
    assert "“From” and “To”" in driver.text("notice")
    driver.act("Gather visits: From", "0 weeks").act("Gather visits: To", "12 weeks").act(
        "Gather visits: save"
    )
    same(driver.review.analyses["Pain, Early"], alone(time="6 weeks"))

    driver.act("Gather scales").act("Gather scales: Name", "Function")
    for scale in ("Chair rise", "Grip"):
        driver.act(f"Gather scales: Scales, in the order ticked: {scale}", True)
    assert driver.act("Gather scales: save").review.groupings.domains == {"Function": ("Chair rise", "Grip")}

    driver.act("Cut a column").act("Cut a column: Name", "Older").act("Cut a column: Column", "Age")
    driver.act("Cut a column: Cut at", "55,5").act("Cut a column: save")
    driver.act("Change Older").act("Cut a column: Name", "Age group").act("Cut a column: save")
    assert {name: bands.cuts for name, bands in driver.review.groupings.bands.items()} == {
        "Age group": (55.5,)
    }
    assert PAIN in driver.act("Remove Early").review.recipes


def saved(driver, action, name, *entries):
    driver.act("Groupings").act(action).act(f"{action}: Name", name)
    for label, value in entries:
        driver.act(f"{action}: {label}", value)
    return driver.act(f"{action}: save").review


def test_merged_spellings_give_the_result_of_a_clean_sheet():
    driver = Driver(
        ipd.read_review(
            SHEET.replace("2014,Yoga,Pain", "2014,Yoga,Ache").replace(
                "2014,Tai Chi,Pain", "2014,Tai Chi,Ache"
            ),
            control="Yoga",
        )
    )
    assert driver.review.analyses[PAIN].primary.k == 5
    review = saved(
        driver, "Merge spellings", "Pain", *((f"Names in the sheet: {one}", True) for one in ("Pain", "Ache"))
    )
    assert "Ache" not in review.outcomes
    same(review.analyses[PAIN], alone())


def test_a_comparison_pools_only_its_own_arms():
    driver = Driver(ipd.read_review(SHEET.replace("Berg 2014,Tai Chi", "Berg 2014,Dance"), control="Yoga"))
    review = saved(
        driver, "Add a comparison", "Chi", ("Treated arms: Tai Chi", True), ("Control arms: Yoga", True)
    )
    [name] = (name for name in review.analyses if "Pain" in name and "Chi" in name)
    same(review.analyses[name], alone(exclude="Berg 2014"))


def test_bands_become_subgroups(driver):
    saved(driver, "Cut a column", "Age group", ("Column", "Age"), ("Cut at", "57"))
    found = driver.act("Planned").act("Subgroups: Age group", True).review.subgroup_table()
    expected = [alone(exclude=rest).fit("ancova").estimate for rest in (TRIALS[3:6], TRIALS[:3])]
    assert found[found.analysis == PAIN].estimate.tolist() == pytest.approx(expected)


def test_planned_lists_run_for_every_outcome(driver):
    driver.act("Planned").act("Subgroups: Setting", True).act("r = 0.3", True)
    driver.act("Trials: Berg 2014", True).act("Add the sensitivity analysis")
    driver.act("What to change", "Correlation").act("To", "0,85").act("Add the sensitivity analysis")
    found = driver.review.sensitivity_table().set_index(["analysis", "variant"]).loc[SLEEP, "ci_low"]
    variants = {
        "r = 0.3": {"r": 0.3},
        "Without Berg 2014": {"exclude": "Berg 2014"},
        "Correlation: 0.85": {"r": 0.85},
    }
    for label, settings in variants.items():
        assert found[label] == pytest.approx(alone("Sleep", **settings).primary.ci[0])
        assert label in driver.text("chart:planned_sensitivity")
    assert "clinic" in driver.text("table:planned_subgroups")


def test_risk_of_bias_is_entered_by_trial_or_outcome_and_filters_the_analyses(driver):
    driver.act("Risk of bias").act("Abara 2011, Missing outcome data", "High")
    driver.act("Ratings for", "Pain").act("Berg 2014, Overall", "High")
    driver.upload("ratings.csv", "Study,Overall risk of bias\nChen 2016,Low\nNobody,Low\n", "Upload ratings")
    assert "Nobody" in driver.text("notice")
    assert driver.review.bias(SLEEP).overall == {"Abara 2011": "high", "Chen 2016": "low"}
    driver.act("Repeat every analysis without the trials at high risk", True)
    driver.act("Split every analysis by overall risk of bias", True)
    assert driver.review.planned.subgroups == (COLUMN,)
    filtered = driver.review.sensitivity_table().query("variant != 'Main analysis'").set_index("analysis")
    assert (filtered.trials[PAIN], filtered.trials[SLEEP]) == (4, 5)
    assert {"chart:traffic_lights", "chart:bias_summary"} <= set(driver.cards)


def test_rating_the_overall_risk_first_keeps_the_tool_on_screen(driver):
    driver.act("Risk of bias").act("Abara 2011, Overall", "Some concerns")
    assert (driver.review.bias().tool.title, len(driver.review.bias().domains)) == ("RoB 2", 5)


def test_certainty_is_the_reviewers_and_its_reason_becomes_a_footnote(driver):
    driver.act("Findings").act("Analysis to rate", SLEEP).act("Imprecision", "Serious")
    driver.act("Imprecision: reason", "The interval holds no effect.")
    assert driver.review.recipes[SLEEP].certainty.grade is None
    assert "The interval holds no effect." in driver.act("Certainty", "Moderate").text("table:findings")
    assert driver.review.recipes[PAIN].certainty.grade is None
    assert "clinic" in driver.act("Characteristics").act("Characteristics: Setting", True).text(
        "table:characteristics"
    )


def test_a_newer_sheet_keeps_the_work_and_shows_what_changed(driver):
    driver.act(f"Open {PAIN}").slide(0.8).act("The whole review")
    driver.upload("newer.csv", review_sheet(7), "Update with a newer sheet")
    newer = ipd.read(review_sheet(7), outcome="Pain", time="24 weeks", control="Yoga")
    same(driver.review.analyses[PAIN], ipd.analyse(newer, r=0.8))
    assert "Gallo 2024" in driver.text("changes")
    assert driver.act("Done with the changes").text("changes") == ""


def test_a_failure_that_nobody_foresaw_is_shown_and_can_be_undone(driver, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("pseudoipd.review.pairwise.Analysis", lambda *_: 1 / 0)
        assert "ZeroDivisionError" in driver.slide(0.123).text("top")
    assert driver.act("Undo").failures == {}
    assert not is_hidden(driver.explorer.sidebar)


def test_python_sees_the_review_and_moves_the_controls_on_screen(driver):
    driver.explorer.update(r=0.7)
    assert driver.review.methods == {"r": 0.7}
    same(driver.analysis, alone(r=0.7))
    driver.act(f"Open {SLEEP}").explorer.update(r=0.2)
    same(driver.analysis, alone("Sleep", r=0.2))
    assert driver.review.methods == {"r": 0.7}


def test_settings_wait_for_data_and_a_file_that_fails_changes_nothing():
    driver = Driver(r=0.6).act("Example", "Calcium supplements and body weight").act("Open the example")
    calcium = driver.analysis
    assert calcium.settings.r == 0.6
    assert "Nothing was changed" in driver.act("Reviews").upload("broken.json", "{").text("notice")
    assert driver.analysis is calcium


def test_a_multilevel_model_says_that_it_takes_every_visit_and_can_leave_a_trial_out():
    review = ipd.read_review(long_sheet(["Pain"], weeks=(4, 12))).with_analysis("All", model="multilevel")
    driver = Driver(review).act("Analysis", "All").act("Data")
    assert "Every visit" in driver.text("definition")
    assert driver.act("Include Trial 2", False).analysis.primary.k == 5
    assert driver.act("Include Trial 2", True).analysis.primary.k == 6


def test_a_multilevel_model_offers_its_own_intervals():
    review = ipd.read_review(SHEET, control="Yoga").with_analysis("All", outcome="Pain", model="multilevel")
    driver = Driver(review).act("Analysis", "All")
    assert "ipd-changed" not in driver.explorer.sidebar.groups["Effect and pooling"]._dom_classes
    offered = dict(driver.control("test").widget.options)
    assert "knha" not in offered.values()
    assert driver.set("test", offered["Cluster-robust (CR2)"]).analysis.settings.test == "cr2"


@pytest.mark.parametrize("is_in_sidebar", [False, True])
def test_a_click_on_smd_asks_which_way_each_scale_runs(is_in_sidebar):
    driver = Driver(ipd.read_review(OPPOSITE_SCALES))
    if is_in_sidebar:
        driver.set("measure", "SMD")
    else:
        driver.act("Mood: Standardised mean difference, to standardise them")
    assert driver.review.waiting["Mood"].note.code == "directions"
    driver.act("Mood: direction of BDI", "Lower is better").act(
        "Mood: direction of WHO-5", "Higher is better"
    )
    assert (driver.review.analyses["Mood"].primary.studies.estimate > 0).all()


def test_the_question_of_directions_comes_and_goes_with_the_smd():
    driver = Driver(ipd.read_review(OPPOSITE_SCALES).with_methods(direction="lower")).set("measure", "SMD")
    assert driver.review.waiting["Mood"].note.code == "directions"
    assert driver.set("measure", "MD").analysis.direction == "lower"
    assert driver.set("measure", "SMD").act("Mood: Higher is better on them all").analysis


def test_a_scale_that_a_newer_sheet_brings_is_asked_about():
    earlier = (
        "\n".join(OPPOSITE_SCALES.splitlines()[:5]).replace("BDI,41", "PHQ,41").replace("BDI,39", "PHQ,39")
    )
    driver = Driver(ipd.read_review(earlier)).set("measure", "SMD").act("Mood: Lower is better on them all")
    driver = Driver(driver.review.updated("\n".join([earlier, *OPPOSITE_SCALES.splitlines()[5:7]]))[0])
    driver.act("Mood: direction of WHO-5", "Higher is better")
    assert (driver.analysis.primary.studies.estimate < 0).all()


def test_the_direction_of_a_scale_that_has_gone_is_forgotten_by_a_click():
    driver = (
        Driver(ipd.read_review(OPPOSITE_SCALES))
        .set("measure", "SMD")
        .act("Mood: Lower is better on them all")
    )
    driver = Driver(driver.review.updated(OPPOSITE_SCALES.replace("BDI", "Beck"))[0]).act("Mood: Forget BDI")
    assert driver.act("Mood: Lower is better on them all").analysis.direction == "lower"
