import numpy as np
import pytest
from bs4 import BeautifulSoup
from reports import AWKWARD, arms, review
from reviews import people, summarised

import pseudoipd as ipd
from pseudoipd.display.table import Cell, Column, Row, Table
from pseudoipd.display.tables import TABLES, table
from pseudoipd.trials import Trials


def printed(found):
    return [
        [cell.get_text() for cell in row("td")]
        for row in BeautifulSoup(found.html(), "html.parser").tbody("tr")
    ]


def test_text_stays_text_in_every_form():
    found = Table(
        "<b>", [Column("<i>"), Column("n", ("n",))], [Row([text, Cell("1", (1.25,))]) for text in AWKWARD]
    )
    assert [row[0] for row in printed(found)] == AWKWARD
    assert all(text in repr(found) for text in AWKWARD)
    assert found.frame().to_dict("list") == {"<i>": AWKWARD, "n": [1.25] * len(AWKWARD)}


def test_estimators_hold_the_analysis_s_numbers():
    analysis = ipd.analyse(ipd.example("sleep_apnea"), level=0.9)
    found = table("estimators", analysis)
    assert "MD (90% CI)" in found.html()
    for row, shown, fit in zip(
        found.frame().to_dict("records"), printed(found), analysis.estimators.values(), strict=True
    ):
        assert (row["MD"], row["90% CI low"], row["90% CI high"], row["p"]) == (fit.estimate, *fit.ci, fit.p)
        assert shown[2] == f"{fit.estimate:.2f} ({fit.ci[0]:.2f} to {fit.ci[1]:.2f})".replace("-", "−")
    assert [row.chosen for row in found.rows] == [True, False, False, False]


def test_ratios_are_back_transformed_in_the_numbers_too():
    analysis = ipd.analyse(ipd.example("bcg"))
    assert table("estimators", analysis).frame().OR[0] == pytest.approx(np.exp(analysis.primary.estimate))
    risks = table("absolute_risks", analysis).frame()["Events per 1,000"]
    assert risks[2] == pytest.approx(risks[1] - risks[0])


def test_an_estimator_that_cannot_be_fitted_says_why():
    analysis = ipd.analyse(ipd.example("iron"))
    rows = {row[0]: row[1:] for row in printed(table("estimators", analysis))}
    assert rows["Change score"] == [analysis.unavailable["change"]]


def test_each_value_is_marked_by_its_origin():
    frame = arms()
    frame.loc[0, ["sd_followup", "se_followup"]] = None, 1.5
    frame.loc[2, "r"] = None
    frame.loc[4, ["mean_followup", "sd_followup"]] = None
    frame.loc[4, ["q1_followup", "median_followup", "q3_followup"]] = 44, 50, 57
    analysis = ipd.analyse(Trials.from_frame(frame), r=0.4)
    found = table("data", analysis)
    titles = [f"{column.group} {column.title}".strip() for column in found.columns]
    rows = [dict(zip(titles, row, strict=True)) for row in printed(found)]
    assert rows[0]["Follow-up SD"] == f"{1.5 * 31**0.5:.2f}d"
    assert float(rows[2]["r"].removesuffix("i")) == 0.4
    assert rows[2]["r"].endswith("i")
    assert rows[4]["Follow-up Mean"].endswith("e")
    assert float(rows[1]["Follow-up SD"]) == 8.4
    assert [row[2] for row in printed(table("other_values", analysis))] == [
        "Follow-up SE 1.5",
        "Follow-up Q1 44; Follow-up median 50; Follow-up Q3 57",
    ]


def test_a_reported_value_is_never_rounded_to_another():
    found = table("data", ipd.analyse(ipd.example("sleep_apnea")))
    assert printed(found)[0][-1] == "0.4979"


def test_edits_and_exclusions_are_listed():
    analysis = ipd.analyse(review().edit("A", "control", sd_followup=9.25), exclude=["C"])
    assert printed(table("edits", analysis)) == [["A", "control", "sd_followup", "8.4", "9.25"]]
    assert [row[0] for row in printed(table("set_aside", analysis))] == ["C"]
    assert "C" not in [row[0] for row in printed(table("data", analysis))]


def contrasts_only():
    return Trials.from_frame(
        arms("ABC")[["study", "arm"]].iloc[::2].assign(diff_ancova=[-1, -2, -4], se_diff_ancova=0.8)
    )


DOSED = {"dose": np.repeat([1, 2, 3, 5, 8, 9], 2), "site": ["x"] * 6 + ["y"] * 6}
CASES = {
    "gaps": (
        lambda: ipd.example("calcium_weight"),
        {},
        {"sd_ratios", "robustness", "origins"},
        {"absolute_risks"},
    ),
    "counts": (lambda: ipd.example("lee2004"), {}, {"absolute_risks"}, {"interaction", "correlation"}),
    "one visit": (lambda: ipd.example("iron"), {}, {"residual_structures"}, {"interaction", "correlation"}),
    "one trial": (lambda: review("A"), {}, {"model"}, {"heterogeneity", "leave_one_out"}),
    "contrasts": (contrasts_only, {}, {"contrasts"}, {"data", "residual_structures"}),
    "moderators": (
        lambda: review(**DOSED),
        {"subgroup": "site", "moderators": "dose", "measure": "SMD", "tau2_method": "FE"},
        {"subgroups", "regression"},
        {"residual_structures"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_every_table_prints_or_is_left_out(case):
    trials, settings, wanted, unwanted = CASES[case]
    analysis = ipd.analyse(trials(), **settings)
    tables = {key: found for key in TABLES if (found := table(key, analysis))}
    assert wanted <= set(tables)
    assert not unwanted & set(tables)
    for key, found in tables.items():
        assert len(found.frame()) == len(printed(found)) > 0
        words = set(repr(found).split())
        assert not words & {"nan", "inf"}, key


def test_estimators_own_up_to_a_change_score_and_give_no_advice_on_keywords():
    frame = ipd.example("sleep_apnea").to_frame().head(4)
    frame.loc[:1, ["mean_change", "sd_change"]] = [[-1.0, 99.0], [-20.0, 99.0]]  # no r gives such SDs
    frame.loc[:1, "r"] = np.nan
    found = table("estimators", ipd.analyse(Trials.from_frame(frame)))
    assert "The two-stage ANCOVA takes the change score for 1 of its trials." in found.notes
    assert printed(found)[-1] == [
        "One-stage ANCOVA",
        "One trial says nothing about variation between trials.",
    ]


def test_an_empty_interval_for_tau2_is_not_printed_as_certainty():
    arms = summarised(people(1)).assign(mean_followup=[47.0, 50.0] * 6)
    found = table("heterogeneity", ipd.analyse(ipd.read(arms), effect="followup"))
    assert "0 to 0" not in found.html()
    assert "has no interval" in found.html()


def test_an_imputed_value_is_shown_only_where_it_plays_a_part():
    assert "i" in set(table("data", ipd.analyse(review(r=None))).frame()["r mark"])
    analysis = ipd.analyse(review(r=None), effect="followup")
    assert "imputed" not in table("data", analysis).html() + table("origins", analysis).html()


def test_models_with_other_fixed_effects_are_compared_by_ml():
    trials = ipd.example("sleep_apnea")
    frame = table("model_comparison", ipd.analyse(trials)).frame().set_index("Study effect")
    assert frame.AIC["Random"] == pytest.approx(ipd.one_stage(trials, study="random", method="ML").aic)
    assert frame.AIC["Stratified, with the interaction"] == pytest.approx(
        ipd.one_stage(trials, interaction=True, method="ML").aic
    )
    assert "AIC" not in table("model", ipd.analyse(trials)).html()


def test_each_convention_s_row_is_that_preset_s_result():
    trials = ipd.example("bcg")
    row = table("conventions", ipd.analyse(trials)).frame().set_index("Convention").loc["RevMan 5"]
    fit = ipd.analyse(trials, preset="revman5").primary
    assert list(row[["OR", "95% CI low", "95% CI high"]]) == pytest.approx(np.exp([fit.estimate, *fit.ci]))
    assert row["Why it differs"]


def test_statsmodels_is_a_second_opinion_that_can_disagree(monkeypatch):
    analysis = ipd.analyse(ipd.example("calcium_weight"))
    found = table("second_opinion", analysis)
    assert list(found.frame()["statsmodels Estimate"]) == pytest.approx(
        list(analysis.primary.studies.estimate)
    )
    assert "in 9 of 9 fits" in found.notes[1]
    people = ipd.pseudo_ipd(analysis.trials)
    people.loc[0, "followup"] += 0.01
    monkeypatch.setattr("pseudoipd.review.second_opinion.pseudo_ipd", lambda trials: people)
    assert table("second_opinion", analysis).notes[1] == "The two differ for Chee."
    assert table("second_opinion", analysis.replace(effect="change")) is None


def test_cluster_trials_alone_have_no_second_opinion():
    analysis = ipd.analyse(review("AB", cluster_size=8, icc=0.05))
    assert set(analysis.primary.contributions.routes) == {"ancova"}
    assert table("second_opinion", analysis) is None
