"""The completed table as a file, and back."""

from dataclasses import replace

import pytest
from arms import VISITS, table, trial
from pytest import approx

import pseudoipd as ipd
from pseudoipd.errors import DestinationError, PseudoIPDWarning
from pseudoipd.trials.provenance import Reading

TRIALS = table(
    trial("A", {"mean_followup": 42}, **VISITS, r=0.61),
    trial("B", {"mean_followup": 40}, **VISITS, sd_change=7.3),
    trial("C", {"mean_followup": 45}, **VISITS, clusters=5),
    trial("D", {"mean_followup": 20}, **VISITS),
)


def reported(trials):
    return trials.reported.to_frame().select_dtypes("number").dropna(axis="columns", how="all")


@pytest.mark.parametrize("name", ["done.csv", "done.xlsx"])
def test_a_download_keeps_what_was_reported_and_says_what_to_set_again(tmp_path, name):
    screen = ipd.analyse(TRIALS, r=0.3, override=True, exclude="D")
    frame = screen.trials.to_frame()
    assert frame.r.tolist()[:6] == [0.3] * 6 and frame.replaced[2] == "sd_change=7.3"
    assert frame.study[frame.excluded != ""].tolist() == ["D", "D"]
    with pytest.warns(PseudoIPDWarning, match="Correlation: 0.3"):
        back = ipd.read(screen.trials.save(tmp_path / name))
    assert reported(back).equals(reported(TRIALS))
    (note,) = [note for note in back.findings() if note.code == "set_again"]
    again = ipd.analyse(back, **note.facts["settings"])
    assert (again.primary.k, again.primary.ci) == (3, approx(screen.primary.ci))
    assert "set_again" not in set(again.trials.checks().check)


def test_with_default_settings_a_download_gives_the_screens_result(tmp_path):
    screen = ipd.analyse(TRIALS, exclude="D")
    back = ipd.read(screen.trials.save(tmp_path / "done.csv"))
    assert ipd.analyse(back).primary.ci == approx(screen.primary.ci)


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_saving_replaces_only_an_earlier_table_that_is_not_the_input(tmp_path, name):
    path = tmp_path / name
    TRIALS.save(path)
    TRIALS.complete().save(path)
    with pytest.raises(DestinationError):
        replace(TRIALS, reading=Reading(paths=(path,))).save(path)
    path.write_text("Someone's own work")
    with pytest.raises(DestinationError):
        TRIALS.save(path)
    assert path.read_text() == "Someone's own work"
