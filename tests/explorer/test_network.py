"""A network, by clicks."""

from pathlib import Path

import pandas as pd
import pytest
from explorer.driver import Driver

from pseudoipd.review.network import network

ARMS = pd.read_csv(Path(__file__).parents[1] / "models/contrasts/data/network_k8.csv").drop(columns="r")
TABS = ("Data", "Results", "Sensitivity", "Diagnostics", "Figures", "Export")


def as_network(arms):
    driver = Driver()
    driver.upload("trials.csv", arms.to_csv(index=False).encode())
    driver.act("Outcome: a network")
    return driver


def test_an_outcome_that_waits_for_its_control_becomes_a_network():
    arms = ARMS.assign(arm=ARMS.arm.replace({"Placebo": "Drug Z"}))
    driver = as_network(arms)
    driver.act("Results")
    driver.act("Reference", "Drug B")
    driver.act("Better is", "Lower is better")
    driver.slide(0.8)
    expected = network(arms, reference="Drug B", r=0.8)
    assert driver.analysis.primary.comparisons.ci_low.tolist() == pytest.approx(
        expected.comparisons.ci_low.tolist()
    )
    assert "P-score" in driver.text("chart:forest")
    for tab in TABS:
        driver.act(tab)
        assert not driver.failures

    assert driver.act("The whole review").failures == {}
    assert "Drug Z against Drug B" in driver.text("analyses")
    driver.act("Findings")
    driver.act("Comparison to rate", "Drug Z against Drug B")
    driver.act("Certainty", "Low")
    assert [one.certainty.grade for one in driver.review.headlines.values()] == [None, "low"]


def test_the_forest_plot_follows_the_options_that_are_offered():
    def drawn():
        return [text.get_text() for text in driver.html("figure").find_all("text")]

    driver = as_network(ARMS.assign(arm=ARMS.arm.replace({"Placebo": "Drug Z"})))
    driver.act("Results").act("Reference", "Drug B").act("Better is", "Lower is better").act("Figures")
    assert {"Direct trials", "MD (95% CI)", "Against Drug B"} <= set(drawn())
    assert "Weight" not in driver.text("options")
    driver.act("Columns: Direct trials", False).act("Columns: Effect and its interval", False)
    driver.act("Name of the control", "Usual").act("Name of the treatment", "new").act(
        "Order of trials", "Name"
    )
    assert not {"Direct trials", "MD (95% CI)", "Against Drug B"} & set(drawn())
    assert [text for text in drawn() if text.startswith(("Drug", "Usual"))] == [
        "Drug A",
        "Usual (reference)",
        "Drug Z",
    ]
    assert "Favours new" in " ".join(drawn())


def test_a_disconnected_network_names_its_parts_and_offers_the_largest():
    driver = as_network(ARMS.groupby("study").head(2).head(8).assign(arm=list("PQQRXYPR")))
    assert "P, Q and R; and X and Y" in driver.text("question")
    driver.act("Outcome, network: Keep only P, Q and R")
    assert set(driver.analysis.primary.treatments) == set("PQR")
