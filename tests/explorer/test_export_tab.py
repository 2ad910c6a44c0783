import io
import queue

import pandas as pd
import pytest

import pseudoipd as ipd


@pytest.fixture(scope="module")
def explorer():
    return ipd.explore(ipd.example("calcium_weight"), r=0.4)


def press(explorer, words):
    """The file that a button downloads, or None."""
    files = queue.SimpleQueue()
    explorer.page.download = lambda name, content: files.put(content)
    rows = [section.children[1] for section in explorer.export.children]
    next(one for row in rows for one in row.children if one.description == words).click()
    explorer.downloads._worker.submit(int).result()
    return None if files.empty() else files.get()


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("SVG", b"<svg"),
        ("PNG", b"\x89PNG"),
        ("PDF", b"%PDF"),
        ("Tables (Excel)", b"PK"),
        ("Blank data sheet", b"PK"),
    ],
)
def test_each_button_gives_its_kind_of_file(explorer, words, start):
    assert press(explorer, words).startswith(start)


def test_files_hold_what_is_on_screen(explorer):
    saved = ipd.Analysis.from_json(press(explorer, "Saved analysis"))
    assert saved.primary.ci == explorer.analysis.primary.ci
    people = pd.read_csv(io.BytesIO(press(explorer, "Pseudo IPD (CSV)"))).query(
        "study == 'Jensen' and treated == 1"
    )
    assert people.baseline.corr(people.followup) == pytest.approx(0.4)
    table = pd.read_csv(io.BytesIO(press(explorer, "Completed data (CSV)")))
    assert list(table.query("study == 'Jensen'").r) == [0.4, 0.4]


def test_a_file_that_cannot_be_made_says_why():
    explorer = ipd.explore(ipd.example("iron"))
    explorer.export.figure.value = "curve"
    assert press(explorer, "SVG") is None
    assert "does not apply" in explorer.downloads.status.value
    explorer.update(level=0.9)
    assert explorer.downloads.status.value == ""


@pytest.mark.parametrize(("lacking", "says"), [(2, "The file leaves out"), (None, "No trial has")])
def test_trials_with_no_pseudo_ipd_are_named(lacking, says):
    frame = ipd.example("sleep_apnea").to_frame().assign(mean_change=-3.0, sd_change=9.0)
    frame = frame.dropna(axis="columns", how="all")
    visits = ["mean_baseline", "sd_baseline", "mean_followup", "sd_followup", "r"]
    frame.loc[frame.index[:lacking], visits] = None
    frame.loc[frame["r"].notna(), ["mean_change", "sd_change"]] = None
    explorer = ipd.explore(ipd.read(frame))
    explorer.tabs.selected_index = 4
    assert says in explorer.export.without_people.value
    assert (frame["study"][0] in explorer.export.without_people.value) == bool(lacking)
    assert explorer.export.people.disabled == (lacking is None)
