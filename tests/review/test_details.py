"""Branches of a review on which a number, a conclusion or a name depends."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from whole_reviews import figures, long_sheet

import pseudoipd as ipd
from pseudoipd.review.bias import TOOLS
from pseudoipd.review.cells import corrections_by_cell, with_cell
from pseudoipd.review.sources import open_source

SHEET = long_sheet(["Pain", "Sleep"], trials=4)
PAIN, SLEEP = "Pain, 12 weeks", "Sleep, 12 weeks"
VISITS = long_sheet(["Pain", "Sleep"], trials=4, weeks=(6, 52), arms=("Yoga", "Pilates"))


@pytest.fixture(scope="module")
def review():
    return ipd.read_review(SHEET)


def test_a_summary_row_is_its_fit(review):
    changed = review.with_changes(PAIN, control="Yoga", r=0.7).with_changes(SLEEP, bayes=True)
    frame, fit = changed.summary(), changed.analyses[PAIN].primary
    assert (frame.conclusion[0], frame.own_r.tolist()) == ("higher", [True, False])
    assert frame.loc[0, ["p", "i2", "i2_low", "i2_high"]].tolist() == [fit.p, fit.i2, *fit.i2_ci]
    assert np.isnan(frame.p[1]) and "verdict" not in frame


def test_a_review_prints_ratios_as_ratios():
    review = ipd.Review.of(ipd.analyse(ipd.example("bcg"), level=0.9)).with_title("BCG")
    fit = next(iter(review.analyses.values())).primary
    assert repr(review).startswith("BCG: 13 trials")
    assert f"OR {np.exp(fit.estimate):.4g} (90% CI {np.exp(fit.ci[0]):.4g} to" in repr(review)


@pytest.mark.parametrize(("effect", "assumes"), [("ancova", True), ("change", True), ("followup", False)])
def test_an_outcome_assumes_r_only_if_its_route_uses_it(review, effect, assumes):
    assert review.with_methods(effect=effect).summary().assumes_r.tolist() == [assumes] * 2
    assert not ipd.read_review(SHEET.assign(r=0.6)).with_methods(effect=effect).summary().assumes_r.any()


def test_a_shared_setting_by_trial_reaches_only_the_outcomes_that_have_that_trial():
    sheet = SHEET.query("Outcome == 'Pain' or Study != 'Trial 4'")
    review = ipd.read_review(sheet).with_methods(
        r_by_study={"Trial 4": 0.9, "Trial 1": 0.1}, exclude="Trial 2"
    )
    assert review.settings(PAIN).r_by_study == {"Trial 4": 0.9, "Trial 1": 0.1}
    assert (review.settings(SLEEP).r_by_study, review.settings(SLEEP).exclude) == (
        {"Trial 1": 0.1},
        ("Trial 2",),
    )


def test_a_preset_withdraws_earlier_conventions_but_not_the_choice_of_effect(review):
    earlier = review.with_changes(PAIN, tau2_method="PM", effect="change", r=0.7)
    alone = ipd.analyse(review.trials(outcome="Pain"), preset="revman5", effect="change", r=0.7)
    assert earlier.with_changes(PAIN, preset="revman5").settings(PAIN) == alone.settings
    assert earlier.with_changes(PAIN, level=0.9).settings(PAIN).tau2_method == "PM"


def test_a_new_window_starts_from_what_was_said_of_its_own_outcome():
    review = ipd.read_review(VISITS).with_changes("Sleep, 52 weeks", r=0.8, arms=["Yoga"])
    grouped = review.with_groupings(windows={"early": (0, 12)})
    assert [(name, one.settings, one.choices.get("arms")) for name, one in grouped.recipes.items()] == [
        ("Pain, early", {}, None),
        ("Sleep, early", {"r": 0.8}, ("Yoga",)),
        ("Sleep, 52 weeks", {"r": 0.8}, ("Yoga",)),
    ]
    assert grouped.summary().visit.tolist() == ["6 weeks", "6 weeks", "52 weeks"]
    assert len({recipe.number for recipe in grouped.asked}) == 3


def test_a_comparison_is_proposed_only_where_both_sides_were_measured():
    sheet = VISITS.query("Week == 6 and (Outcome == 'Pain' or Arm != 'Pilates')")
    review = ipd.read_review(sheet).with_groupings(
        comparisons={"P": {"treatment": "Pilates", "control": "Usual care"}}
    )
    assert list(review.recipes) == ["Pain, P, 6 weeks"]
    kept = review.with_changes("Pain, P, 6 weeks", r=0.7).with_groupings(comparisons={"P": None})
    assert kept.waiting["Pain, P, 6 weeks"].note.code == "unknown_comparison"


@pytest.mark.parametrize(
    "groupings",
    [
        {"comparisons": {"A": {"treatment": "Yoga", "control": "Yoga"}}},
        {"spellings": {"A": ["Pain"], "B": ["Pain", "Sleep"]}},
    ],
)
def test_nothing_is_gathered_twice(review, groupings):
    with pytest.raises(ipd.DataError):
        review.with_groupings(**groupings)


def test_a_list_of_one_outcomes_scales_keeps_the_outcomes_name():
    review = ipd.read_review(SHEET.assign(Scale=SHEET.Outcome, Outcome="Symptoms"))
    (name,) = review.waiting
    answered = review.with_changes(name, outcome=["Sleep", "Pain"])
    assert figures(answered.analyses[name].primary) == figures(ipd.read_review(SHEET).analyses[SLEEP].primary)


def test_a_domain_names_its_result(review):
    grouped = review.with_groupings(domains={"Symptoms": ["Pain", "Sleep"]})
    assert grouped.analyses["Symptoms, 12 weeks"].outcome_name == "Symptoms"


def test_a_filter_matches_numbers_and_adds_to_the_analysis_own(review):
    own = review.with_changes(PAIN, without={"Age": [40]})
    table = own.with_planned(sensitivity={"Fewer": {"without": {"Age": "43"}}, "Alike": {"unit": "mm"}})
    assert table.sensitivity_table()[["trials", "same"]][:3].to_numpy().tolist() == [
        [3, False],
        [2, False],
        [3, True],
    ]


def test_a_subgroup_keeps_its_own_cut_and_a_refusal_is_a_row():
    review = ipd.read_review(long_sheet(["Pain"], trials=8)).with_changes(
        PAIN, subgroup="Age", subgroup_cut=44
    )
    table = review.with_planned(subgroups=["Age", "Contact"]).subgroup_table()
    assert table.trials.tolist()[:2] == [2, 6]
    assert isinstance(table.note[2], ipd.Note) and len(table) == 3


def test_the_design_column_can_be_a_subgroup():
    sheet = SHEET.assign(Design=np.where(SHEET.Setting == "Home", "Cohort", "Parallel"))
    review = ipd.read_review(sheet)
    assert "design" in review.data.columns
    assert review.with_planned(subgroups="design").subgroup_table().trials.tolist() == [2] * 4


def test_changes_name_new_and_lost_outcomes_and_trials(review):
    newer = pd.concat(
        [SHEET.query("Outcome == 'Pain' and Study != 'Trial 4'"), long_sheet(["Mood"], trials=2)]
    )
    updated, notes = review.updated(newer)
    changes = updated.changes_since(review).set_index("analysis")
    assert changes.status.to_dict() == {PAIN: "changed", "Mood, 12 weeks": "new", "Sleep": "waiting"}
    assert (changes.removed[PAIN], changes.removed["Sleep"]) == (("Trial 4",), ())
    assert any("outcome Sleep" in note for note in notes)
    nudged = review.with_edit(PAIN, "Trial 1", "Yoga", mean_followup=SHEET["Final mean"][0] + 0.05)
    assert nudged.without_analysis(SLEEP).changes_since(review).status.tolist() == ["changed", "gone"]


def test_a_review_without_a_sheet_takes_edits_ratings_and_a_sheet():
    trials = ipd.read(SHEET.assign(**{"Overall risk of bias": "High", "Dose": "Low"}), outcome="Pain")
    review = ipd.Review.of(trials).with_edit("Pain", "Trial 1", "Yoga", mean_followup=9.0)
    alone = ipd.analyse(trials.edit("Trial 1", "Yoga", mean_followup=9.0))
    assert figures(review.analyses["Pain"].primary) == figures(alone.primary)
    assert set(review.bias().overall.values()) == {"high"} and "Dose" not in review.bias().domains
    assert review.with_changes("Pain", time=4).waiting["Pain, time 4"].note.code == "no_sheet"
    assert [note.study for note in review.updated(SHEET)[1] if note.column] == ["Trial 1"]


def test_seven_numbered_domains_are_not_rob2s_and_twins_are_kept_apart(review):
    seven = review.with_bias([("Trial 1", f"D{number}", "low") for number in range(1, 8)]).bias()
    assert (seven.tool, len(seven.domains), seven.overall) == (TOOLS["other"], 7, {"Trial 1": "low"})
    twins = ["Incomplete data, short term", "Incomplete data, long term"]
    rated = [("Trial 1", twins[0], "high"), ("Trial 1", twins[1], "none"), ("Trial 1", "Concealment", "low")]
    levels = review.with_bias(rated, tool="rob1").bias().levels["Trial 1"]
    assert [levels[domain] for domain in (*twins, "Allocation concealment")] == ["high", "none", "low"]


def test_a_second_sheet_brings_scores_and_another_tools_domains(review):
    second = "Study,Confounding,Comment,PEDro\nTrial 1,Low,fine,7/10\nTrial 2,Serious,see page 4,5/10\n"
    rated, notes = review.with_bias_sheet(second)
    assert rated.bias().scores == {"PEDro": {"Trial 1": 7, "Trial 2": 5}}
    assert (rated.bias().domains, "Trial 3 and Trial 4" in notes[0]) == (("Confounding",), True)
    assert rated.tables(PAIN)[0].trial_values("PEDro").dropna().tolist() == [7, 5]
    for useless in ("Study,Overall\nSomeone,Low\n", "Study,Year\nTrial 1,2020\n"):
        with pytest.raises(ipd.DataError):
            review.with_bias_sheet(useless)


def test_only_a_standardised_result_is_reexpressed_and_its_interval_with_it(review):
    smd = review.with_methods(measure="SMD")
    assert (smd.findings()[0].reexpressed, smd.findings()[0].control_means) == (None, None)
    assert smd.with_changes(PAIN, familiar_scale={"name": "Unused"}).findings()[0].reexpressed is None
    found = smd.with_changes(PAIN, familiar_scale={"name": "Pain", "sd": 3}).findings()[0]
    assert found.reexpressed.ci == pytest.approx([3 * end for end in found.analysis.primary.ci])
    assert found.reexpressed.studies == ()


def test_an_overall_rating_that_is_given_twice_is_one_rating():
    twice = SHEET.assign(**{"Risk of bias": "HR", "Overall RoB": 3})
    table = ipd.read_review(twice).bias()
    assert (set(table.overall.values()), len(table.overall), table.unread) == ({"high"}, 4, ())


def test_naming_an_unnamed_outcomes_analysis_names_its_result(review):
    unnamed = ipd.read_review(SHEET.query("Outcome == 'Pain'").drop(columns="Outcome"))
    assert unnamed.with_changes("Outcome, 12 weeks", name="Ache").analyses["Ache"].outcome_name == "Ache"
    assert review.with_changes(PAIN, name="Primary").analyses["Primary"].outcome_name == "Pain"


def test_a_reviewers_smd_is_not_taken_to_allow_for_a_cross_over():
    arms = ipd.read(SHEET, outcome="Pain").to_frame().assign(design="crossover")
    ready = arms.assign(
        diff_smd=np.where(arms.role == "treatment", -0.6, np.nan), se_diff_smd=lambda own: own.diff_smd / -2
    )
    fits = [ipd.analyse(ipd.Trials.from_frame(frame), measure="SMD").primary for frame in (arms, ready)]
    assert figures(fits[1]) == figures(fits[0])
    assert fits[1].noted("crossover_as_parallel") == fits[1].contributions.names


def test_a_saved_review_of_the_second_format_opens_whole():
    saved = Path(__file__).parent / "saved"
    review, expected = ipd.load(saved / "review_version_2.json"), pd.read_csv(saved / "review_version_2.csv")
    pd.testing.assert_frame_equal(review.summary()[expected.columns], expected, check_dtype=False, rtol=1e-5)
    assert list(review.waiting) == ["Unanswered"] and review.bias().overall == {"Trial 3": "high"}


def test_typing_in_a_cell_replaces_its_correction_and_a_header_keeps_its_answer():
    sheet = SHEET.query("Outcome == 'Pain'").rename(columns={"Final SD": "y"})
    sheet = sheet[["N", *sheet.columns.drop("N")]]
    review = ipd.read_review(sheet, columns={"y": "sd_followup"}).with_edit(PAIN, "Trial 1", "Yoga", n=30)
    (cell,) = corrections_by_cell(review)
    assert (cell.row, cell.column) == (1, 0)
    typed = with_cell(review, cell, "25")
    header = type(cell)(table=cell.table, row=0, column=list(sheet).index("y"))
    renamed = with_cell(typed, header, "z")
    assert renamed.sheet.plan.answers["columns"].keys() == {"z"}
    arms = renamed.trials().to_frame()
    assert (arms.n[0], arms.sd_followup[0]) == (25, sheet.y.iloc[0])


def test_a_table_whose_trials_do_not_all_name_their_outcome_has_none():
    arms = ipd.read(SHEET, outcome="Pain").to_frame()
    assert ipd.Review.of(ipd.Trials.from_frame(arms)).outcomes == ("Pain",)
    arms.loc[2:, "outcome"] = None
    assert ipd.Review.of(ipd.Trials.from_frame(arms)).outcomes == ("",)


def test_a_source_is_a_file_or_an_example_and_a_sheet_that_asks_a_question_gives_no_review(tmp_path):
    saved = ipd.analyse(ipd.example("bcg")).save(tmp_path / "saved.json")
    assert isinstance(open_source(str(saved)), ipd.Analysis)
    with pytest.raises(ipd.DataError, match="no file nowhere"):
        open_source("nowhere")
    with pytest.raises(ipd.DataError):
        ipd.read_review(SHEET.assign(Arm=None))


@pytest.mark.parametrize(
    "own", [{"exclude": ["Trial 1"], "measure": "SMD"}, {"model": "multilevel", "rho": 0.6}]
)
def test_one_analysiss_settings_never_pass_to_another_when_the_sheet_is_read_again(review, own):
    regrouped = review.with_analysis("Mine", outcome="Pain", **own).with_groupings(
        treatments={"Exercise": ["Yoga"]}
    )
    assert regrouped.recipe(PAIN).settings == {}
    assert regrouped.analyses[PAIN].primary.estimate == review.analyses[PAIN].primary.estimate


def test_a_window_keeps_what_it_began_with_when_another_is_changed():
    windows = ipd.read_review(VISITS).with_groupings(windows={"early": (0, 12), "late": (13, 60)})
    again = windows.with_changes("Pain, early", exclude=["Trial 1"]).with_answers(decimal=".")
    assert again.settings("Pain, late").exclude == ()


def test_an_outcome_in_another_case_is_the_same_outcome(review):
    newer, lapsed = review.with_changes(PAIN, exclude=["Trial 1"]).updated(SHEET.replace("Pain", "pain"))
    assert (list(newer.recipes), lapsed) == ([PAIN, SLEEP], ())
