from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from whole_reviews import figures, long_sheet

import pseudoipd as ipd
from pseudoipd.review.planned import MAIN, READY

SHEET = long_sheet()
PAIN, SLEEP, MOOD = "Pain, 12 weeks", "Sleep, 12 weeks", "Mood, 12 weeks"


@pytest.fixture(scope="module")
def review():
    return ipd.read_review(SHEET)


def alone(sheet, settings=None, **keywords):
    return figures(ipd.analyse(ipd.read(sheet, **keywords), **settings or {}).primary)


def result(review, name):
    return pytest.approx(figures(review.analyses[name].primary))


def test_every_outcome_has_an_analysis_that_equals_the_one_read_alone(review):
    assert review.outcomes == ("Pain", "Sleep", "Mood")
    assert list(review.analyses) == [PAIN, SLEEP, MOOD]
    for outcome, name in zip(review.outcomes, review.analyses, strict=True):
        assert review.trials(outcome=outcome) == ipd.read(SHEET, outcome=outcome)
        assert alone(SHEET, outcome=outcome) == result(review, name)


def test_the_summary_counts_people_and_states_the_conclusion(review):
    row = review.summary(verdicts=True).set_index("analysis").loc[PAIN]
    fit = review.analyses[PAIN].primary
    assert (row.outcome, row.trials, row.participants) == (
        "Pain",
        6,
        SHEET.query("Outcome == 'Pain'").N.sum(),
    )
    assert (row.estimate, row.ci_low, row.ci_high, row.scale) == (fit.estimate, *fit.ci, "MD")
    assert (row.comparison, row.visit, row.assumes_r) == ("Yoga against Usual care", "12 weeks", True)
    conclusions = [
        review.with_methods(direction=way).summary().conclusion.tolist()[:2]
        for way in (None, "lower", "higher")
    ]
    assert conclusions == [["lower", "unclear"], ["benefit", "unclear"], ["harm", "unclear"]]


def test_an_outcome_that_needs_an_answer_blocks_no_other():
    sheet = SHEET.copy()
    sheet.loc[sheet.Outcome == "Sleep", "Arm"] = sheet.Arm.replace("Usual care", "Stretching")
    sheet.loc[(sheet.Outcome == "Mood") & (sheet.Study == "Trial 2") & (sheet.Arm == "Yoga"), "Final SD"] = -4
    review = ipd.read_review(sheet)
    assert (list(review.analyses), list(review.waiting)) == ([PAIN], [SLEEP, MOOD])
    with pytest.raises(ipd.DataError) as asked:
        review.analyses[SLEEP]
    assert "control" in asked.value.choices
    assert alone(SHEET, outcome="Sleep") == result(review.with_changes(SLEEP, control="Stretching"), SLEEP)


def test_the_visit_loses_no_trial_and_the_name_follows_it():
    sheet = long_sheet(["Pain"], weeks=(6, 12, 52)).query("Week < 52 or Study == 'Trial 1'")
    review = ipd.read_review(sheet)
    assert alone(sheet, time=12) == result(review, PAIN)
    assert alone(sheet, time=6) == result(review.with_changes(PAIN, time="6 weeks"), "Pain, 6 weeks")
    ragged = sheet.query("Week == 52 or Study != 'Trial 1'")
    assert alone(ragged, time="last") == result(ipd.read_review(ragged), "Pain, last visit")


def test_own_settings_lie_over_the_shared_methods(review):
    changed = review.with_methods(r=0.8, level=0.9, exclude="Trial 1").with_changes(
        PAIN, r=0.2, exclude="Trial 2"
    )
    own = {"r": 0.2, "level": 0.9, "exclude": ["Trial 1", "Trial 2"]}
    assert alone(SHEET, own, outcome="Pain") == result(changed, PAIN)
    assert alone(SHEET, {"r": 0.8, "level": 0.9, "exclude": "Trial 1"}, outcome="Mood") == result(
        changed, MOOD
    )
    assert changed.with_changes(PAIN, r=None).analyses[PAIN].settings.r == 0.8
    assert changed.with_changes(PAIN, r=0.4).analyses[MOOD] is changed.analyses[MOOD]


def test_shared_methods_pass_over_what_they_do_not_suit():
    counts = SHEET.query("Outcome == 'Pain'").assign(Outcome="Falls", Events=lambda rows: 3 + rows.N % 5)
    counts = counts.drop(columns=["Baseline mean", "Baseline SD", "Final mean", "Final SD"])
    sheet = pd.concat([SHEET.query("Outcome == 'Pain' and Study != 'Trial 6'"), counts])
    review = ipd.read_review(sheet).with_methods(measure="SMD", r=0.7, exclude="Trial 6")
    assert review.summary()[["scale", "trials"]].to_numpy().tolist() == [["SMD", 5], ["OR", 5]]


@pytest.mark.parametrize(
    "slip",
    [
        lambda review: review.with_analysis("A", outcome="Pian"),
        lambda review: review.with_analysis("A", outcome="Pain", rr=0.5),
        lambda review: review.with_changes(PAIN, r=2),
        lambda review: review.with_changes(PAIN, exclude="Trail 1"),
        lambda review: review.with_changes(PAIN, name=SLEEP),
        lambda review: review.with_changes(PAIN, without={"Seting": "Home"}),
        lambda review: review.with_changes("Pian", r=0.5),
        lambda review: review.with_methods(r_by_study={"Trail 1": 0.5}),
        lambda review: review.with_planned(subgroups=["Seting"]),
        lambda review: review.with_planned(sensitivity={"A": {"exclude": "Trail 1"}}),
        lambda review: review.with_groupings(domains={"A": ["Pian"]}),
        lambda review: review.with_groupings(
            comparisons={"A": {"treatment": "Yogi", "control": "Usual care"}}
        ),
        lambda review: review.with_bias([("Trail 1", "Overall", "low")]),
        lambda review: review.with_edit(PAIN, "Trial 1", "Yoga", sd_followup=-1),
    ],
)
def test_a_slip_is_refused_and_not_passed_over(review, slip):
    with pytest.raises(ipd.DataError):
        slip(review)


def test_a_correction_reaches_every_analysis_that_uses_the_cell(review):
    two = review.with_analysis("Pain, high r", outcome="Pain", r=0.9)
    edited = two.with_edit(PAIN, "Trial 3", "treatment", mean_followup=5.0, r=0.3)
    sheet = SHEET.copy()
    sheet.loc[
        (sheet.Study == "Trial 3") & (sheet.Arm == "Yoga") & (sheet.Outcome == "Pain"), ["Final mean", "r"]
    ] = 5, 0.3
    assert alone(sheet, outcome="Pain") == result(edited, PAIN)
    assert alone(sheet, {"r": 0.9}, outcome="Pain") == result(edited, "Pain, high r")
    assert alone(SHEET, outcome="Mood") == result(edited, MOOD)
    assert alone(SHEET, outcome="Pain") == result(two, PAIN)


def test_spellings_merge_and_keep_the_users_settings():
    sheet = SHEET.copy()
    sheet.loc[(sheet.Outcome == "Pain") & (sheet.Study > "Trial 4"), "Outcome"] = "Pain intensity"
    review = ipd.read_review(sheet).with_changes("Pain intensity, 12 weeks", r=0.8)
    merged = review.with_groupings(spellings={"Pain": ["Pain", "Pain intensity"]})
    assert list(merged.analyses) == [PAIN, SLEEP, MOOD]
    assert alone(SHEET, {"r": 0.8}, outcome="Pain") == result(merged, PAIN)


def test_a_domain_takes_each_trials_first_scale_and_asks_which_way_they_run():
    sheet = SHEET.query("Outcome != 'Pain' or Study < 'Trial 4'")
    review = ipd.read_review(sheet).with_groupings(domains={"Symptoms": ["Pain", "Mood"]})
    name = "Symptoms, 12 weeks"
    assert (list(review.analyses), review.waiting[name].note.code) == ([SLEEP], "directions")
    fit = review.with_changes(name, direction={"Pain": "lower", "Mood": "higher"}).analyses[name].primary
    each = {
        outcome: ipd.analyse(
            ipd.read(sheet, outcome=outcome), measure="SMD"
        ).primary.studies.estimate.to_numpy()
        for outcome in ("Pain", "Mood")
    }
    assert fit.studies.estimate.to_numpy() == pytest.approx(np.r_[each["Pain"], -each["Mood"][3:]])


def test_windows_and_comparisons_each_get_an_analysis():
    sheet = long_sheet(["Pain", "Sleep"], weeks=(6, 52), arms=("Yoga", "Pilates")).query(
        "Outcome == 'Pain' or Week == 6"
    )
    review = ipd.read_review(sheet).with_groupings(
        windows={"short term": (0, 12), "long term": ("6 months", "2 years")},
        comparisons={"Yoga v Pilates": {"treatment": "Yoga", "control": "Pilates"}},
    )
    names = [
        "Pain, Yoga v Pilates, short term",
        "Pain, Yoga v Pilates, long term",
        "Sleep, Yoga v Pilates, short term",
    ]
    assert list(review.recipes) == names
    kept = sheet.query("Week == 52 and Arm != 'Usual care'")
    assert alone(kept, control="Pilates") == result(review, names[1])


def test_a_removed_analysis_is_not_proposed_again(review):
    fewer = review.without_analysis(SLEEP).with_groupings(bands={"Age group": {"column": "Age", "cuts": 45}})
    assert list(fewer.analyses) == [PAIN, MOOD]


def test_planned_subgroups_run_for_every_outcome_in_the_bands_order(review):
    planned = review.with_groupings(bands={"Age group": {"column": "Age", "cuts": [46]}})
    table = planned.with_planned(subgroups=["Setting", "Age group"]).subgroup_table()
    assert table.query("analysis == @MOOD").subgroup.tolist() == ["Clinic", "Home", "Up to 46", "Over 46"]
    banded = SHEET.assign(band=np.where(SHEET.Age <= 46, "young", "old"))
    expected = ipd.subgroups(ipd.read(banded, outcome="Mood"), "band")
    row = table.query("analysis == @MOOD and subgroup == 'Up to 46'").iloc[0]
    assert (row.estimate, row.p_difference) == pytest.approx((expected.fits["young"].estimate, expected.p))
    assert row.participants == banded.query("Outcome == 'Mood' and band == 'young'").N.sum()


def test_planned_sensitivity_analyses_add_to_an_analysis_own_exclusions(review):
    variants = {"Common effect": READY["Common effect"], "Clinics": {"without": {"Setting": "home"}}}
    variants |= {"Without 3": {"exclude": "Trial 3"}, "Nobody": {"without": {"Setting": ["Home", "Clinic"]}}}
    table = (
        review.with_changes(PAIN, exclude="Trial 1").with_planned(sensitivity=variants).sensitivity_table()
    )
    own = table.query("analysis == @PAIN").set_index("variant")
    assert own.trials.tolist()[:4] == [5, 5, 2, 4]
    assert own.index[0] == MAIN and isinstance(own.note["Nobody"], ipd.Note)
    trials = ipd.read(SHEET, outcome="Pain")
    effects = ipd.two_stage(trials, exclude="Trial 1").studies
    assert own.estimate["Common effect"] == pytest.approx(
        np.average(effects.estimate, weights=effects.se**-2)
    )
    assert own.differs.to_dict() == {name: own.ci_high[name] > 0 for name in own.index}


def test_a_review_of_one_analysis_is_that_analysis():
    analysis = ipd.analyse(ipd.example("calcium_weight"), r=0.9, variance="arm", exclude="Lau")
    (only,) = ipd.Review.of(analysis).analyses.values()
    assert (only.settings, figures(only.primary)) == (analysis.settings, figures(analysis.primary))


def test_a_filter_also_leaves_out_trials_that_all_share_the_value():
    sheet = SHEET.assign(
        Design=np.where((SHEET.Outcome == "Pain") | (SHEET.Study == "Trial 1"), "Cohort", "Parallel")
    )
    table = ipd.read_review(sheet).with_planned(
        sensitivity={"Trials only": {"without": {"design": "cohort"}}}
    )
    assert table.sensitivity_table().query("variant == 'Trials only'").trials.fillna(0).tolist() == [0, 5, 5]


def test_the_measure_that_a_revman_file_states_is_the_default():
    path = Path(__file__).parents[1] / "reading/faults/revman5_smd.csv"
    stated = ipd.read_review(path).summary().iloc[0]
    assert (stated.scale, stated.estimate) == ("SMD", pytest.approx(-0.52, abs=0.005))
    assert ipd.analyse(ipd.read(path)).primary.estimate == stated.estimate
    assert ipd.analyse(ipd.read(path), measure="MD").primary.scale == "MD"
