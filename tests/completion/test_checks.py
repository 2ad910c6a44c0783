"""Each check finds its error, names the cells, and is quiet without it."""

import numpy as np
import pandas as pd
import pytest
from arms import VISITS, cell, crowd, described, effects, table, trial

from pseudoipd.completion.checks.shared import median_of_others
from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.trials import Trials, example

CLEAN = described(crowd(3, k=8)).round(2)
FIRST = CLEAN.iloc[0]
SDS = ["sd_baseline", "sd_followup", "sd_change"]


def found(trials, check):
    return trials.checks().query("check == @check")


def with_change_sd_from(r, rows, frame=CLEAN):
    frame = frame.drop(columns="r")
    assumed = frame.eval(
        f"(sd_baseline ** 2 + sd_followup ** 2 - 2 * {r} * sd_baseline * sd_followup) ** 0.5"
    )
    frame.loc[rows, "sd_change"] = assumed.round(2)
    return frame


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("decimals", [1, 2, 12])
def test_clean_sheets_raise_nothing(seed, decimals):
    sheet = described(crowd(seed, k=10)).round(decimals)
    assert Trials.from_frame(sheet.drop(columns="r") if seed % 2 else sheet).checks().empty


@pytest.mark.parametrize(
    "name", ["hypertension", "sleep_apnea", "calcium_weight", "iron", "bcg", "nielweise2007"]
)
def test_the_examples_raise_no_warning(name):
    assert "warning" not in set(example(name).checks().severity)


@pytest.mark.parametrize(
    ("check", "column", "cells"),
    [
        ("se_as_sd", "sd_followup", {"sd_followup": round(FIRST.sd_followup / FIRST.n**0.5, 2)}),
        ("se_as_sd", "sd_change", {"sd_change": round(FIRST.sd_change / FIRST.n**0.5, 2)}),
        ("sd_contradicts_se", "se_followup", {"se_followup": FIRST.sd_followup}),
        ("impossible_r", "sd_change", {"r": None, "sd_change": 30}),
        ("negative_r", "r", {"r": -0.4}),
        ("r_contradicts_sds", "r", {"r": 0.3}),
        ("change_disagrees", "mean_change", {"mean_change": FIRST.mean_change + 0.05}),
        ("contrast_disagrees", "diff_followup", {"diff_followup": 25}),
        ("contrast_disagrees", "se_diff_change", {"se_diff_change": 9}),
        ("off_centre", "ci_low_followup", {"ci_low_followup": 1, "ci_high_followup": 50}),
        ("duplicate", "mean_followup", CLEAN.iloc[4].drop(["study", "arm", "role"]).to_dict()),
        ("baseline_imbalance", "mean_baseline", {"mean_baseline": 70}),
        ("loss_to_followup", "n_baseline", {"n_baseline": 2 * FIRST.n}),
        ("loss_to_followup", "n_baseline", {"n_baseline": FIRST.n - 3}),
        ("skewed", "sd_followup", {"mean_followup": 6}),
        (
            "skewed",
            "q3_followup",
            {"q1_followup": 40.1, "median_followup": 40.5, "q3_followup": 70, "n": 200},
        ),
        ("fractional_count", "n", {"n": 30.5}),
    ],
)
def test_a_planted_error_is_found_once(check, column, cells):
    rows = found(Trials.from_frame(CLEAN).edit("T0", "treatment", **cells), check)
    assert len(rows) == 1
    assert "T0" in rows.study.item() + rows.message.item()
    assert column in rows["columns"].item().split(", ")


def test_ses_are_found_in_a_whole_trial_and_in_a_lone_one():
    sheet = CLEAN.copy()
    sheet.loc[:1, SDS] = sheet[SDS].div(np.sqrt(sheet.n), axis=0)
    trials = Trials.from_frame(sheet)
    assert found(trials, "se_as_sd")["columns"].tolist() == [", ".join(SDS)] * 2
    assert len(trials.summaries().donors.r) == len(CLEAN) - 2
    assert len(found(table(trial("A", {"sd_followup": 1.9}, **VISITS)), "se_as_sd")) == 1


def test_another_unit_is_not_mistaken_for_an_se():
    sheet = CLEAN.copy()
    sheet.loc[:1, sheet.filter(regex="mean_|sd_").columns] /= 7.5
    assert Trials.from_frame(sheet).checks()[["study", "check"]].to_numpy().tolist() == [["T0", "other_unit"]]
    assert Trials.from_frame(sheet.assign(scale=["kPa"] * 2 + ["mmHg"] * 14)).checks().empty


@pytest.mark.parametrize(
    "cells", [{"mean_change": 47, "sd_change": 11}, {"mean_followup": -2, "sd_followup": 7}]
)
def test_a_result_in_the_other_visits_columns(cells):
    assert found(
        table(trial("A", mean_baseline=50, sd_baseline=10, **cells)), "wrong_visit"
    ).study.tolist() == ["A"]


def test_pounds_among_kilograms():
    sheet = example("hypertension").to_frame()
    sheet.loc[:1, list(VISITS)] *= 2.2
    assert found(Trials.from_frame(sheet), "other_unit").study.tolist() == ["ATMH"]


def test_a_repeated_trial_is_found_once():
    rows = found(Trials.from_frame(pd.concat([CLEAN, CLEAN[:2].assign(study="Again")])), "duplicate")
    assert rows.study.item() == "Again" and "T0" in rows.message.item()


def test_a_change_is_allowed_its_rounding_even_if_a_zero_was_dropped():
    cells = {"mean_baseline": 14.5, "sd_baseline": 4, "mean_followup": 6.9, "sd_followup": 5}
    trials = table(trial("A", {"mean_change": -8.0}, {"mean_change": -7.7}, **cells))
    assert found(trials, "change_disagrees").arm.tolist() == ["treatment"]
    assert effects(trials, "change").estimate.item() == pytest.approx(-0.3)
    assert effects(trials, "ancova").estimate.item() == 0


def test_a_round_r_in_several_arms_is_flagged_and_not_lent():
    trials = Trials.from_frame(with_change_sd_from(0.5, range(4)))
    assert found(trials, "round_r").study.tolist() == ["T0", "T0", "T1", "T1"]
    assert len(trials.summaries().donors.r) == len(CLEAN) - 4
    assert list(effects(trials, "interaction").set_aside_reasons) == ["T0", "T1"]
    assert cell(trials.complete(), "T0", "r")[1] == "derived"


def test_a_round_r_is_sought_in_the_sheets_other_outcomes():
    chosen = with_change_sd_from(0.7, [0])
    others = with_change_sd_from(0.7, range(6), described(crowd(9)).round(2))
    others.loc[9, "sd_baseline"] = -1
    assert found(Trials.from_frame(chosen), "round_r").empty
    assert found(Trials.from_frame(chosen, context=pd.concat([chosen[:1]] * 5)), "round_r").empty
    trials = Trials.from_frame(chosen, context=others)
    assert found(trials, "round_r").study.tolist() == ["T0"]
    assert Trials.from_dict(trials.to_dict()).checks().equals(trials.checks())


def test_sds_already_converted_from_quartiles_lend_no_r():
    quartiles = {"q1_followup": 38.2, "median_followup": 46.1, "q3_followup": 54.0}
    trials = table(trial("A", **VISITS | {"sd_followup": 11.71245317}, sd_change=7.0, **quartiles))
    assert len(found(trials, "converted")) == 2
    assert len(trials.summaries().donors.r) == 0


def test_a_readers_doubt_is_listed_until_its_cell_is_corrected():
    trials = Trials.from_frame(CLEAN, flags=[Note("looks like a date", "T1", "control", "n")])
    assert "looks like a date" in trials.checks().message.item()
    assert trials.edit("T1", "control", n=30).checks().empty


@pytest.mark.parametrize(
    "cells",
    [
        {"sd_followup": 0},
        {"se_change": -1},
        {"r": 1},
        {"n": 2},
        {"mean_followup": np.inf},
        {"p_change": 1.2},
        {"ci_level": 95},
        {"icc": 1},
        {"ci_low_change": 2, "ci_high_change": -2},
        {"q1_baseline": 9, "median_baseline": 8},
        {"direction": "up"},
        {"mean_baseline": "about 5"},
    ],
)
def test_an_impossible_value_names_its_cell(cells):
    with pytest.raises(DataError) as raised:
        table(trial("A", **VISITS), trial("B", control=cells, **VISITS))
    assert [(p.study, p.arm, p.column) for p in raised.value.problems] == [
        ("B", "control", next(iter(cells)))
    ]


def test_every_problem_is_listed():
    with pytest.raises(DataError) as raised:
        table(trial("A", {"events": 41}, {"events": -1}), trial("B", events=1), trial("B", events=2)[:1])
    assert [(p.study, p.value) for p in raised.value.problems] == [("A", 41), ("A", -1), ("B", None)]


def test_the_median_of_the_others():
    rng = np.random.default_rng(0)
    values, group = rng.normal(size=40), rng.integers(0, 12, 40)
    values[::7] = np.nan
    others = [values[(group == group[i]) & (np.arange(40) != i) & ~np.isnan(values)] for i in range(40)]
    expected = [
        np.median(rest) if len(rest) > 1 and not np.isnan(own) else np.nan
        for own, rest in zip(values, others, strict=True)
    ]
    np.testing.assert_allclose(median_of_others(values, group), expected)


@pytest.mark.parametrize(
    ("others", "own", "flagged"),
    [([9, 10, 10, 11, 12], 2.9, True), ([5, 7, 10, 14, 20], 2.9, False), ([5, 7, 10, 14, 20], 2.2, True)],
)
def test_a_small_sd_must_stand_out_more_where_sds_vary(others, own, flagged):
    sds = enumerate([own, *others])
    trials = table(*(trial(f"T{k}", n=14, mean_followup=50 + k, sd_followup=sd) for k, sd in sds))
    assert set(found(trials, "se_as_sd").study) == ({"T0"} if flagged else set())


@pytest.mark.parametrize("spread", [{"sd_change": 4.01}, {"se_change": 0.634}])
def test_a_reported_r_that_cannot_give_the_reported_change_yields_to_it(spread):
    trials = table(trial("A", **VISITS, r=0.5, **spread))
    pool = effects(trials, "ancova")
    assert pool.routes == ("change",) and pool.variance.item() == pytest.approx(2 * 4.01**2 / 40, rel=1e-3)
    assert found(trials, "r_contradicts_sds").message.str.endswith("by its reported change.").sum() == 2
    assert cell(trials.complete(), "A", "r") == (0.5, "reported")
    assert effects(trials, "ancova", r=0.6, override=True).routes == ("ancova",)


@pytest.mark.parametrize(
    ("cells", "warnings"), [({"r": 0.55, "sd_change": 9.81}, 2), ({"r": 0.9, "sd_change": 4.3}, 0)]
)
def test_a_slight_or_rounded_disagreement_keeps_ancova(cells, warnings):
    trials = table(trial("A", **VISITS | {"sd_baseline": 10.01}, **cells))
    assert len(found(trials, "r_contradicts_sds")) == warnings
    assert effects(trials).routes == ("ancova",)


@pytest.mark.parametrize(("rows", "doubted"), [(16, 16), (2, 0)])
def test_change_sds_that_are_standard_errors_of_independent_means(rows, doubted):
    frame = CLEAN.drop(columns="r")
    frame.loc[: rows - 1, "sd_change"] = frame.eval(
        "((sd_baseline ** 2 + sd_followup ** 2) / n) ** 0.5"
    ).round(2)
    assert len(found(Trials.from_frame(frame), "change_sd_is_se")) == doubted
