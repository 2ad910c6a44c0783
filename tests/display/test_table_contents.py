"""Each table of an analysis says what the analysis found."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from reports import arms, review, whole_review
from sentences import holds, printed

import pseudoipd as ipd
from pseudoipd.display.table import Cell
from pseudoipd.display.tables import REVIEW_TABLES, TABLES, changes, table
from pseudoipd.settings import label
from pseudoipd.trials import Trials

approx = pytest.approx
PAIN, FALLS = "Pain, 12 weeks", "Falls, 12 weeks"


def varied(**columns):
    frame = arms(place=["in"] * 6 + ["out"] * 6, dose=np.repeat([1, 2, 3, 7, 8, 9], 2), **columns)
    frame.loc[frame.arm == "treatment", "mean_followup"] += [-6, 6, -4, 4, 0, 0]
    return frame


def lacking(**cells):
    frame = varied()
    for column, value in cells.items():
        frame.loc[[0, 1], column] = value
    return ipd.analyse(Trials.from_frame(frame))


MEANS = ipd.analyse(Trials.from_frame(varied()), subgroup="place", moderators=["dose", "place"], unit="mm")
COUNTS = ipd.analyse(ipd.example("bcg"))
BAYES = MEANS.replace(bayes=True, direction="lower", important_difference=2, tau_scale=3, effect_prior_sd=10)
NO_R, NO_SD = lacking(r=None), lacking(r=None, sd_followup=None, sd_change=6.0)
CLUSTERS = lacking(design="cluster", cluster_size=5)


def notes(key, subject):
    return " ".join(table(key, subject).notes)


def items(key, subject):
    return dict(printed(table(key, subject)))


@pytest.mark.parametrize("subject", [MEANS, COUNTS, BAYES, NO_R, NO_SD, CLUSTERS, whole_review()])
def test_what_a_cell_prints_is_its_numbers_rounded(subject):
    keys = (
        REVIEW_TABLES if isinstance(subject, ipd.Review) else TABLES.keys() - {"second_opinion", "settings"}
    )
    checked = 0
    for found in filter(None, (table(key, subject) for key in keys)):
        for cell in (cell for row in found.rows for cell in row.cells if isinstance(cell, Cell)):
            values = [value for value in cell.values if value is not None and math.isfinite(value)]
            texts = re.findall(r"-?\d[\d,]*\.?\d*", cell.text.replace("−", "-"))
            if values and not set("<>×") & set(cell.text):
                steps = [10.0 ** -len(text.partition(".")[2]) for text in texts]
                for text, value, step in zip(texts, values, steps, strict=True):
                    assert float(text.replace(",", "")) == approx(value, abs=0.51 * step), (found.title, cell)
                    checked += 1
    assert checked > 100


def test_the_heterogeneity_table():
    fit = MEANS.primary
    rows = table("heterogeneity", MEANS).frame().to_numpy()[:, 1:].astype(float)
    tau2 = np.array([fit.tau2, *fit.tau2_ci])
    assert rows == approx(np.array([tau2, tau2**0.5, [fit.estimate, *fit.prediction], [fit.i2, *fit.i2_ci]]))
    assert notes("heterogeneity", MEANS) == "τ²'s interval is by profile likelihood."
    holds(notes("heterogeneity", COUNTS), ["on the log scale", "observed effects"])
    assert printed(table("heterogeneity", COUNTS))[-1][0].startswith("Cochran's Q, on 12 df")
    assert table("heterogeneity", ipd.analyse(review("A"))) is None


def test_absolute_risks_follow_from_the_odds_ratio():
    analysis = COUNTS.replace(control_risk=0.2)
    odds = 0.25 * np.exp([analysis.primary.estimate, *analysis.primary.ci])
    rows = table("absolute_risks", analysis).frame().to_numpy()[:, 1:].astype(float)
    assert rows[0, 0] == approx(200)
    assert rows[1:] == approx(1000 * odds / (1 + odds) - np.array([[0], [200]]))


def test_the_estimators_say_when_they_rest_on_other_trials():
    assert notes("estimators", MEANS).startswith(
        "MD: mean difference (mm), treatment minus control. The headline"
    )
    holds(notes("estimators", MEANS), unsaid=["same trials", "change score", "b:"])
    holds(
        notes("estimators", lacking(mean_baseline=None, sd_baseline=None, r=None)),
        ["not all rest on the same"],
    )
    holds(notes("estimators", COUNTS), ["treatment over control; SE and τ² are on the log scale."])
    assert printed(table("estimators", BAYES))[0][2].endswith("^b") and "b: a posterior" in notes(
        "estimators", BAYES
    )
    capped = [fit.capped for fit in NO_R.estimators.values()]
    assert [row[4].endswith("^c") for row in printed(table("estimators", NO_R))] == capped
    assert ("c: Kenward" in notes("estimators", NO_R)) == any(capped)
    unfitted = [
        row[0] for row in printed(table("estimators", ipd.analyse(review("A", r=None, mean_baseline=None))))
    ]
    assert {"One-stage ANCOVA", "Change score"} <= set(unfitted)


@pytest.mark.parametrize(
    ("analysis", "said", "unsaid"),
    [
        (MEANS, ["6 trials, 576 participants", "its own intercept and baseline slope", "Random: it", "Converged in",
                 "; the cap "], ["covariance", "boundary"]),
        (ipd.analyse(review()), ["on a boundary"], []),
        (MEANS.replace(study="random", random_treatment=False), ["unstructured covariance", "Common to all"], []),
        (ipd.analyse(review(mean_baseline=None, sd_baseline=None, r=None), study="random", random_treatment=False),
         ["Random intercept"], ["slope", "covariance"]),
        (MEANS.replace(measure="SMD", test="z"), ["Hedges' g", ": 6 trials", "random effects; τ² by", "Normal"],
         [" df", "cap"]),
        (MEANS.replace(tau2_method="FE", test="t"), ["common effect", "t (5 df)"], ["Hedges", "cap"]),
        (ipd.analyse(review("A")), ["None: there is one trial"], []),
        (BAYES, ["Half-normal, scale 3.00", "Normal, mean 0.00, SD 10.00"], ["Averaged"]),
        (NO_R.replace(bayes=True, average_over_r=True), ["Jeffreys", "Flat", "Averaged over 0 to 0.95"], []),
        (COUNTS, ["quadrature"], ["Inverse variance"]),
    ],
)  # fmt: skip
def test_the_model_s_table_names_what_was_fitted(analysis, said, unsaid):
    holds(" | ".join(items("model", analysis).values()), said, unsaid)


def test_the_likelihood_tables_measure_from_the_best_model():
    frame = table("residual_structures", MEANS).frame()
    assert frame["ΔAIC"].tolist() == approx((frame.AIC - frame.AIC.min()).tolist())
    names = [row[0] for row in printed(table("model_comparison", MEANS))]
    assert [
        name.endswith("with the interaction") for name in names
    ] == MEANS.model_comparison.interaction.tolist()
    holds(notes("model_comparison", MEANS), unsaid=["not a one-stage", "same trials"])
    holds(notes("model_comparison", NO_R.replace(stages="two")), ["not a one-stage", "same trials"])


def test_the_posterior_s_table():
    fit = BAYES.primary
    assert table("posterior", BAYES).frame().iloc[3, 1:].tolist() == [fit.tau, *fit.tau_ci]
    chances = (100 * fit.probability_below(value) for value in (0, -2))
    assert notes("posterior", BAYES) == (
        "Probability of any benefit: {:.1f}%. Probability of an important benefit: {:.1f}%.".format(*chances)
    )
    assert table("posterior", COUNTS.replace(bayes=True)).notes[-1] == "τ is on the log scale."


def test_the_moderators_tables():
    slopes = table("interaction", MEANS).frame().Slope.tolist()
    fit = MEANS.interaction
    assert slopes == [fit.interaction.estimate, MEANS.fit("interaction").estimate, fit.across.estimate]
    assert "Not used: A" in notes("interaction", NO_R) and table("interaction", COUNTS) is None
    assert table("subgroups", MEANS).frame().MD.tolist() == [
        one.estimate for one in MEANS.subgroups.fits.values()
    ]
    holds(
        notes("regression", MEANS),
        ["on 6 trials.", "reference category is in", "on 3 df"],
        ["log", "Not used"],
    )
    holds(notes("regression", MEANS.replace(measure="ROM")), ["of the log ROM"])
    gaps = ipd.analyse(
        Trials.from_frame(varied().replace({"dose": {1: np.nan}})), moderators="dose", exclude="F"
    )
    holds(notes("regression", gaps), ["Not used: A"], ["F ("])


def test_the_sweeps_are_refits_at_the_values_that_they_print():
    over_r = table("correlation", NO_R).frame().set_index("r")
    assert over_r.index.tolist() == approx([*np.arange(10) / 10, 0.95])
    assert over_r["One-stage ANCOVA MD"].iloc[3] == approx(NO_R.replace(r=0.3).primary.estimate)
    assert "Change score MD" in over_r and "Follow-up only MD" not in over_r
    ratios = table("sd_ratios", NO_SD)
    assert ratios.frame()["SD ratio"].tolist() == approx(np.arange(7, 14) / 10)
    assert ratios.frame().MD[5] == approx(NO_SD.replace(sd_ratio=1.2).primary.estimate)
    assert [row.chosen for row in ratios.rows].index(True) == 3
    last = table("iccs", CLUSTERS).frame().iloc[-1]
    assert approx(CLUSTERS.replace(icc=last.ICC).primary.estimate) == last.MD
    assert table("leave_one_out", MEANS).frame().MD[1] == approx(MEANS.replace(exclude="B").primary.estimate)


def test_the_table_of_missing_data():
    found = table("robustness", NO_R)
    assert found.frame().Trials.tolist()[:3] == [6, 6, 5] and found.rows[0].chosen
    assert found.frame().MD[2] == approx(NO_R.replace(exclude="A").primary.estimate)
    assert printed(found)[-1][0] == "With each unknown r anywhere from 0 to 0.95"
    share = 100 * NO_R.sensitivity.imputation.missing_information
    assert f"is {'<1' if share < 0.5 else round(share)}% of the variance" in found.notes[0]
    assert table("robustness", MEANS) is None
    assert printed(table("robustness", NO_R.replace(bayes=True)))[0][3] == "–"


def test_the_adjustments_are_each_named():
    rows = printed(table("adjustments", COUNTS))
    assert [row[0] for row in rows][1:] == ["Trim-and-fill", "PET-PEESE", "Step selection model"]
    assert rows[1][3].startswith(f"{len(COUNTS.sensitivity.trim_and_fill.filled)} trial")
    assert printed(table("cumulative", COUNTS))[0][1:3] == ["1948", "1"]


def test_the_data_tables():
    frame = arms("AB", se_followup=[1.5, None, None, None], n_baseline=[40, 30, 38, 37], direction="lower")
    frame.loc[[2, 3], "direction"] = "higher"
    frame.loc[0, ["diff_ancova", "se_diff_ancova"]] = -4.5, 1.25
    analysis = ipd.analyse(Trials.from_frame(frame))
    assert printed(table("other_values", analysis)) == [["A", "treatment", "Follow-up SE 1.5; Baseline n 40"]]
    assert printed(table("contrasts", analysis)) == [["A", "treatment", "ANCOVA", "−4.5", "1.25"]]
    holds(notes("data", analysis), ["before any reversal", "r is the correlation"])
    assert notes("data", COUNTS) == "All values are as reported."
    assert ["Change SD", "imputed", "2", "A"] in [
        row[:2] + row[3:] for row in printed(table("origins", NO_R))
    ]
    assert printed(table("origins", MEANS))[0][3:] == ["12", "all"]
    slip = lacking(sd_followup=1.1)
    assert {row[0] for row in printed(table("warnings", slip))} == {"Warning"}
    assert printed(table("reading", ipd.analyse(ipd.read(arms()))))[0][0] == "study"


def test_settings_are_said_in_words():
    analysis = MEANS.replace(r={"control": 0.3}, exclude=["A", "B"], moderators=())
    said = {row[1]: row[2] for row in printed(table("settings", analysis))}
    assert [said[name] for name in ("r", "exclude", "moderators", "routes", "r_range", "bayes", "icc", "df")] == [
        "control: 0.3", "A and B", "none", "none", "0 to 0.95", "no", "unset", label("df", "capped-kr"),
    ]  # fmt: skip
    assert said["random_treatment"] == "yes"
    assert items("provenance", ipd.analyse(review()))["Settings"] == "The defaults."
    assert (
        "Confidence level: 0.9. Otherwise"
        in items("provenance", ipd.analyse(review(), level=0.9))["Settings"]
    )


def test_results_at_different_levels_each_give_their_own():
    mixed = whole_review().with_changes(FALLS, level=0.9)
    assert [row[3] for row in printed(table("results", mixed))] == ["MD, mm, 95% CI", "OR, 90% CI"]
    assert [row[3] for row in printed(table("results", whole_review()))] == ["MD, mm", "OR"]
    assert table("results", mixed).columns[4].title == "Effect (CI)"
    assert table("results", whole_review()).columns[4].title == "Effect (95% CI)"
    assert printed(table("findings", mixed))[1][0].endswith("90% intervals")
    assert [table("findings", one).columns[3].title for one in (mixed, whole_review())] == [
        "Relative effect (CI)", "Relative effect (95% CI)",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("grade", "shown"),
    [("high", "⊕⊕⊕⊕\nHigh"), ("moderate", "⊕⊕⊕⊖\nModerate"), ("very_low", "⊕⊖⊖⊖\nVery low")],
)
def test_each_grade_has_its_own_symbols(grade, shown):
    rated = whole_review().with_changes(PAIN, certainty={"grade": grade})
    assert printed(table("findings", rated))[0][5] == printed(table("grade_profile", rated))[0][-1] == shown


def test_the_summary_of_findings_words_each_end_by_its_own_sign_and_owns_up_to_a_posterior():
    whole = ipd.Review.of(ipd.analyse(review("A", effect=1.4)))
    assert re.fullmatch(
        r"MD 0\.\d\d higher\n\(\d\.\d\d lower to \d\.\d\d higher\)", printed(table("findings", whole))[0][2]
    )
    assert printed(table("findings", whole))[0][1] == "Mean 49"
    assert printed(table("findings", whole.with_methods(measure="ROM")))[0][1:3] == ["–", "–"]
    bayesian = whole_review().with_changes(FALLS, bayes=True)
    for key in ("findings", "grade_profile"):
        assert f"The intervals for {FALLS} are credible intervals." in table(key, bayesian).notes
        holds(notes(key, whole_review()), unsaid=["credible"])


def test_findings_with_other_arms_name_them():
    sheet = pd.concat([arms("AB", outcome="Pain").replace("treatment", "Yoga"), arms("AB", outcome="Sleep")])
    found = table("findings", ipd.read_review(sheet))
    assert printed(found)[0][0] == "Pain\nYoga against control" and not found.preamble


def test_an_update_s_table_names_the_trials_that_came():
    whole = ipd.read_review(arms(outcome="Pain"))
    (row,) = printed(changes(whole, whole.with_changes("Pain", exclude="F")))
    assert (row[1], row[3], row[5]) == ("5", "6", "Added: F.")
    other = whole.with_changes("Pain", measure="ROM").with_analysis("More")
    changed, new = printed(changes(other, whole))
    assert changed[5] == "The same data, analysed in another way." and changed[4].startswith("ROM 0.9")
    corrected = whole.with_edit("Pain", "B", "treatment", sd_followup=6.25)
    (row,) = printed(changes(corrected, whole.with_changes("Pain", exclude="F")))
    assert row[5] == "Added: F. Other numbers for B."
    assert (new[1], new[5]) == ("–", "New.")


def test_a_multilevel_model_s_subgroups_are_not_said_to_be_pooled_apart():
    whole = ipd.read_review(varied(site=list("aabbcc") * 2)).with_planned(["site"])
    assert "except" not in notes("planned_subgroups", whole)
    together = whole.with_changes("Outcome", model="multilevel")
    assert "share their variances" in notes("planned_subgroups", together)
    assert [row[0] for row in printed(table("planned_subgroups", together))][1:] == ["a", "b", "c"]
