"""What a review concludes from its fits, and what it counts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reports import arms
from reviews import people, summarised
from whole_reviews import figures, long_sheet, unreadable

import pseudoipd as ipd
from pseudoipd.reading import Sheet
from pseudoipd.review.overview import conclusion_from
from pseudoipd.review.planned import READY
from pseudoipd.review.second_opinion import refitted

approx = pytest.approx
SHEET = long_sheet(["Pain", "Sleep"])
PAIN, SLEEP = "Pain, 12 weeks", "Sleep, 12 weeks"
COUNTS = arms("ABCD", events=[3, 9, 5, 12, 4, 15, 9, 11])[["study", "arm", "n", "events"]]


@pytest.fixture(scope="module")
def review():
    return ipd.read_review(SHEET)


@pytest.mark.parametrize(
    ("ci", "direction", "expected"),
    [
        ((0.1, 0.9), "higher", "benefit"), ((0.1, 0.9), "lower", "harm"), ((0.1, 0.9), None, "higher"),
        ((-0.9, -0.1), "lower", "benefit"), ((-0.9, -0.1), "higher", "harm"), ((-0.9, -0.1), None, "lower"),
        ((-1, 0), "lower", "unclear"), ((0, 1), "lower", "unclear"), ((-2, 0.5), None, "unclear"),
    ],
)  # fmt: skip
def test_the_conclusion_is_the_side_of_the_interval(ci, direction, expected):
    assert conclusion_from(ci, direction) == expected


def test_a_difference_at_baseline_is_no_benefit():
    frame = arms()
    frame["mean_baseline"] -= 6 * (frame.arm == "treatment")
    whole = ipd.Review.of(ipd.analyse(ipd.read(frame), effect="baseline", direction="lower"))
    assert whole.summary().conclusion.tolist() == ["lower"]


def test_the_summary_has_each_part_of_the_fit_and_only_the_costly_ones_that_are_asked_for(review):
    changed = review.with_changes(PAIN, r=0.7).with_changes(SLEEP, random_treatment=False)
    pain, sleep = changed.summary().itertuples()
    fit = changed.analyses[PAIN].primary
    assert (pain.i2, pain.i2_low, pain.i2_high) == (fit.i2, *fit.i2_ci)
    assert (pain.prediction_low, pain.prediction_high) == fit.prediction
    assert np.isnan([sleep.i2, sleep.prediction_low]).all()
    assert (pain.own_r, sleep.own_r) == (True, False)
    assert "verdict" not in changed.summary() and changed.summary(i2_intervals=False).i2_low.isna().all()
    assert review.with_changes(PAIN, time="last").summary().visit[0] == "12 weeks"


def test_a_review_prints_a_credible_interval_as_one_and_its_question_in_place_of_results(review):
    lines = repr(review.with_changes(PAIN, bayes=True)).splitlines()
    assert ("95% CrI" in lines[1], "95% CI" in lines[2]) == (True, True)
    unclear = ipd.Review.of(Sheet.open(unreadable(SHEET)))
    assert (
        unclear.question
        and repr(unclear) == f"A review: {len(unclear.data.studies)} trials\n{unclear.question}"
    )


@pytest.mark.parametrize(
    ("cells", "effect", "expected"),
    [
        ({"r": None}, "best", ("A",)),
        ({"r": None}, "change", ("A",)),
        ({"r": None}, "followup", ()),
        ({"r": None, "sd_change": 6.0}, "change", ()),
        ({"r": None, "sd_change": 6.0, "sd_followup": None}, "best", ()),
        ({}, "best", ()),
    ],
)
def test_a_trial_assumes_r_only_if_an_arm_lacks_it_and_its_route_needs_it(cells, effect, expected):
    frame = arms("ABC")
    for column, value in cells.items():
        frame.loc[0, column] = value
    assert ipd.analyse(ipd.read(frame), effect=effect).size.assuming_r == expected


def test_the_size_of_some_trials():
    analysis = ipd.analyse(ipd.read(arms("ABC", r=None)))
    assert analysis.size_of(["C", "A", "C"]) == (2, 61 + 89, ("A", "C"))


def test_a_unit_belongs_to_a_mean_difference_that_all_trials_share_it_in():
    trials = ipd.read(arms("AB", unit="mm"))
    assert [ipd.analyse(trials, **own).unit for own in ({}, {"unit": "cm"}, {"measure": "SMD"})] == [
        "mm",
        "cm",
        None,
    ]


def test_an_analysis_offers_only_the_fits_that_apply():
    means, counts = ipd.analyse(ipd.read(arms())), ipd.analyse(ipd.read(COUNTS))
    assert means.fit("peto") is counts.fit("change") is None and counts.unavailable_reason("change") is None
    assert means.fit("one_stage") is means.primary
    assert means.regression is means.subgroups is None and means.refusals == {}
    assert list(means.estimators) == ["one_stage", "ancova", "change", "followup"]
    assert list(means.replace(effect="change").estimators) == list(means.estimators)
    assert next(iter(means.replace(stages="two").estimators)) == "best"
    assert means.bayes.estimate == means.replace(bayes=True).primary.estimate
    assert ipd.analyse(ipd.read(arms(r=None))).unavailable_reason("one_stage_interaction")
    assert means.baseline_regression and means.replace(measure="SMD").baseline_regression is None


@pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")
def test_a_trial_set_aside_is_not_also_a_check():
    frame = arms()
    frame.loc[[0, 1], "mean_followup"] = None
    frame.loc[2, "sd_followup"] = 1.1
    analysis = ipd.analyse(ipd.read(frame))
    assert analysis.set_aside.study.tolist() == ["A"]
    assert "B" in set(analysis.checks.study) and "set_aside" not in set(analysis.checks.check)
    assert list(analysis.checks) == list(analysis.trials.checks())


def test_a_setting_that_cannot_move_a_model_of_pairs_is_idle(review):
    once = review.alone(outcome="Pain", model="multilevel")
    twice = review.alone(model="multilevel", measure="SMD")
    assert {"rho", "standardiser", "tau2_method"} <= once.idle.keys()
    assert not {"rho", "standardiser"} & twice.idle.keys()


def test_a_multilevel_model_takes_a_table_or_a_review_without_a_sheet_and_raises_a_refusal(review):
    trials, expected = review.trials(outcome="Pain"), figures(ipd.multilevel(review, outcome="Pain"))
    assert figures(ipd.multilevel(trials)) == approx(expected)
    assert figures(ipd.multilevel(ipd.Review.of(trials))) == approx(expected)
    with pytest.raises(ipd.DataError):
        ipd.multilevel(review, outcome="Pain", moderators="Contact")


def test_a_network_shows_the_correlation_that_it_used():
    frame = arms("ABC", r=[None, None, 0.7, 0.7, 0.7, 0.7])
    borrowed = ipd.read_review(frame.assign(arm=["X", "control", "Y", "control", "X", "control"])).alone(
        model="network"
    )
    assert borrowed.completing.r == approx(0.7)
    given = ipd.read_review(frame).alone(model="network", r={"treatment": 0.2, "control": 0.4})
    assert given.completing is given.settings and given.current_r is None


def test_the_ready_made_sensitivity_analyses_are_what_their_labels_say(review):
    rows = (
        review.with_planned(sensitivity=READY)
        .sensitivity_table()
        .query("analysis == @PAIN")
        .set_index("variant")
    )
    trials = review.trials(outcome="Pain")
    for r in (0.3, 0.9):
        assert rows.estimate[f"r = {r}"] == ipd.analyse(trials, r=r).primary.estimate
    assert rows.same[rows.same].index.tolist() == ["Without high risk of bias"]
    assert not rows.differs["Main analysis"] and rows.i2_low.notna()["Main analysis"]


def test_a_variant_is_the_same_only_if_its_interval_is_too_and_keeps_the_analysis_s_exclusions(review):
    variants = {"Wider": {"level": 0.99}, "Fewer": {"exclude": "Trial 2"}}
    rows = review.with_changes(PAIN, exclude="Trial 1").with_planned(sensitivity=variants).sensitivity_table()
    assert rows.estimate[1] == rows.estimate[0] and not rows.same[1]
    assert rows.trials.tolist()[:3] == [5, 5, 4]


def test_a_variant_can_leave_a_network_without_one_of_its_comparisons():
    sheet = pd.concat([arms("AB").replace("treatment", "Yoga"), arms("C").replace("treatment", "Swim")])
    whole = ipd.read_review(sheet).with_analysis("Net", model="network")
    planned = whole.with_planned(["design"], {"Less": {"exclude": "C"}})
    rows = planned.sensitivity_table().query("analysis == 'Net' and variant == 'Less'").set_index("title")
    assert rows.note["Net: Swim against control"].code == "no_such_comparison"
    assert planned.subgroup_table().query("analysis == 'Net'").note.iloc[0].code == "no_subgroups"


def test_subgroups_come_in_the_order_of_their_bands_or_ratings():
    backwards = ipd.read_review(SHEET.assign(Age=100 - SHEET.Age))
    banded = backwards.with_groupings(bands={"Band": {"column": "Age", "cuts": [48, 54]}}).with_planned(
        ["Band"]
    )
    assert banded.subgroup_table().subgroup.tolist()[:3] == ["Up to 48", "Over 48 to 54", "Over 54"]


def test_a_planned_column_that_an_outcome_lacks_is_a_row_with_a_note():
    sheet = SHEET.assign(Dose=SHEET.Age.where(SHEET.Outcome == "Pain"))
    whole = ipd.read_review(sheet).with_groupings(bands={"High": {"column": "Dose", "cuts": [46]}})
    rows = whole.with_planned(["High"]).subgroup_table()
    assert rows.trials.tolist()[:2] == [3, 3] and rows.note.notna().tolist() == [False, False, True]


def test_a_multilevel_subgroup_is_its_only_moderator_and_must_be_of_categories(review):
    alone = review.with_changes(PAIN, model="multilevel").with_planned(["Setting", "Age", "Contact"])
    shared = alone.with_methods(moderators="Age")
    rows, again = (one.subgroup_table().iloc[:4] for one in (alone, shared))
    pd.testing.assert_frame_equal(rows, again)
    people = SHEET.query("Outcome == 'Pain'").groupby("Setting").N.sum()
    assert (rows.participants.tolist()[:2], rows.df[0]) == (people.tolist(), 1)
    assert rows.note[2].code == "numeric_subgroup" and rows.note[3]


def test_a_result_with_no_count_of_people_can_be_unchanged():
    sheet = pd.DataFrame({"study": list("ABC"), "MD": [1, 2, 2.5], "SE": 1})
    whole = ipd.read_review(sheet, contrast="followup")
    assert whole.changes_since(whole).status.tolist() == ["same"]


def test_an_smd_is_reexpressed_on_the_commonest_scale_though_only_one_trial_used_the_chosen_one():
    frame = arms("ABC", scale=["VAS"] * 2 + ["NRS"] * 4, direction=["higher"] * 2 + ["lower"] * 4)
    whole = ipd.Review.of(ipd.analyse(ipd.read(frame), measure="SMD"))
    (name,) = whole.analyses
    assert whole.findings()[0].reexpressed.scale == "NRS"
    (found,) = whole.with_changes(name, familiar_scale={"name": "VAS"}).findings()
    sd = np.sqrt((30 * 8.7**2 + 29 * 8.4**2) / 59)
    assert found.reexpressed.estimate == approx(-sd * found.analysis.primary.estimate)
    (found,) = whole.with_changes(name, familiar_scale={"name": "Z", "sd": 0.5}).findings()
    assert found.reexpressed.estimate == approx(0.5 * found.analysis.primary.estimate)


def test_the_second_opinion_covers_whole_arms_that_take_an_ancova_and_notices_either_number(monkeypatch):
    frame = arms("ABC").astype({"n": float})
    frame.loc[[0, 1], "n"] = 30.5, 29.5
    analysis = ipd.analyse(ipd.read(frame), routes={"B": "change"})
    assert refitted(analysis).study.tolist() == ["C"]
    assert refitted(analysis.replace(exclude="C")) is None
    rows = ipd.pseudo_ipd(analysis.trials)
    centred = rows.followup - rows.groupby(["study", "treated"]).followup.transform("mean")
    residual = centred - rows.groupby(["study", "treated"], group_keys=False).apply(along_baseline)
    for moved in (rows.treated * 1e-4, residual * 1e-4):  # the estimate alone, and the SE alone
        other = rows.assign(followup=rows.followup + moved)
        monkeypatch.setattr("pseudoipd.review.second_opinion.pseudo_ipd", lambda _, other=other: other)
        assert not refitted(analysis).agrees.any()


def along_baseline(arm):
    return np.polyfit(arm.baseline, arm.followup, 1)[0] * (arm.baseline - arm.baseline.mean())


def version_1(trials, **settings):
    saved = json.loads(ipd.analyse(trials, **{"direction": "lower"} | settings).to_json())
    saved["settings"] = {name: value for name, value in settings.items() if name != "measure"}
    return ipd.Analysis.from_json(json.dumps(saved | {"format_version": 1}))


def test_version_1_pooled_different_scales_as_they_were():
    assert (
        version_1(ipd.read(arms("AB", unit=["h", "h", "min", "min"])), measure="MD").settings.measure == "MD"
    )
    assert version_1(ipd.read(arms("AB"))).settings.changed() == {}


@pytest.mark.parametrize(
    ("directions", "settings", "expected"),
    [
        (["higher", "higher", "lower", "lower", "lower", None], {"exclude": ["D", "E"]}, "higher"),
        (["higher", "higher", "lower", "lower", "lower", None], {"exclude": ["E"]}, "lower"),
        (["lower", "higher", "higher", None, None, None], {"exclude": ["C"]}, "lower"),
        (["lower", "higher", "higher", None, None, None], {}, "higher"),
        (["lower", "lower", "higher", None, None, None], {"direction": "higher"}, "higher"),
    ],
)
def test_version_1_took_the_direction_of_most_trials_in_use(directions, settings, expected):
    trials = ipd.read(arms(direction=np.repeat(np.array(directions, object), 2)))
    assert version_1(trials, **settings).direction == expected


def test_an_analysis_is_not_saved_over_a_sheet_that_looks_like_one(tmp_path):
    arms().to_csv(sheet := Path(tmp_path, "sheet.csv"), index=False)
    analysis = ipd.analyse(ipd.read(sheet))
    sheet.write_text(analysis.to_json())
    (link := tmp_path / "analysis.json").hardlink_to(sheet)
    with pytest.raises(ipd.DestinationError):
        analysis.save(link)


def test_the_second_opinion_gives_each_trial_s_least_squares_fit_in_any_unit():
    rows = people(1, k=2).assign(y=lambda own: own.y * 1e9)
    frame = summarised(rows).astype({"n": float})
    frame.loc[2, "n"] += 1e-9
    (found,) = refitted(ipd.analyse(ipd.read(frame))).itertuples()
    first = rows[rows.study == "T0"]
    design = np.column_stack([first.x, first.baseline, np.ones(len(first))])
    (estimate, *_), (squares,), *_ = np.linalg.lstsq(design, first.y)
    se = np.sqrt(squares / (len(first) - 3) * np.linalg.inv(design.T @ design)[0, 0])
    assert (found.estimate, found.se, found.their_estimate, found.their_se) == approx((estimate, se) * 2)
    assert found.agrees and refitted(ipd.analyse(ipd.read(arms()), measure="ROM")) is None


def test_no_effect_lies_at_zero(review):
    found = review.findings()[0]
    assert (found.thresholds_within((-0.1, 0.1)), found.thresholds_within((0.5, 2))) == (("no effect",), ())


def test_a_subgroup_has_an_interval_for_i2_and_a_lone_trial_has_no_i2(review):
    row = review.with_planned(["Setting"]).subgroup_table().iloc[0]
    alone = ipd.two_stage(review.trials(outcome="Pain"), exclude=["Trial 2", "Trial 4", "Trial 6"])
    assert (row.i2_low, row.i2_high) == approx(alone.i2_ci)
    assert np.isnan(ipd.Review.of(ipd.read(arms("A"))).summary().i2[0])


def test_trials_are_left_out_by_a_number_however_it_is_typed(review):
    for age in (43, 43.0, "43"):
        left = review.with_changes(PAIN, without={"Age": [age]}).analyses[PAIN]
        assert left.settings.exclude == ("Trial 2",)


def test_a_change_that_the_trial_reported_assumes_no_r_although_its_ancova_would():
    frame = arms("AB", r=None, sd_change=[6.0, 6.0, np.nan, np.nan])
    frame.loc[:1, "sd_followup"], frame.loc[:1, "sd_baseline"] = np.nan, 4
    trials = ipd.read(frame)
    assert ipd.analyse(trials, effect="change").size.assuming_r == ("B",)
    assert ipd.analyse(trials, effect="ancova").size.assuming_r == ("A", "B")


def test_what_an_analysis_cannot_give_is_none_or_has_its_reason():
    finals = ipd.analyse(ipd.read(arms().drop(columns=["mean_baseline", "sd_baseline", "r"])))
    assert list(finals.unavailable) == ["ancova", "change"] and finals.absolute_risks is None
    counts = ipd.analyse(ipd.read(COUNTS))
    assert (counts.residual_structures, counts.model_comparison) == (None, None)


def test_version_1_let_one_direction_replace_a_column_of_exceptions():
    trials = ipd.read(arms(direction=np.repeat(np.array(["higher", *[None] * 5], object), 2)))
    saved = json.loads(ipd.analyse(trials, measure="SMD", direction="higher").to_json())
    saved |= {"format_version": 1, "settings": {"measure": "SMD", "direction": "lower"}}
    opened = ipd.Analysis.from_json(json.dumps(saved))
    assert opened.direction == "lower" and not opened.summaries.flipped.any()
