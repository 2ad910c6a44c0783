import json
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from reviews import people, summarised
from whole_reviews import long_sheet

import pseudoipd as ipd
from pseudoipd.cli import main
from pseudoipd.cli.flags import as_flags
from pseudoipd.notes import Remedy


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")

    def command(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(list(arguments))
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed.err if status else printed.out

    return command


def test_json_holds_the_analysis(run):
    flags = "--r treatment=0.9 --r control=0.8 --variance arm --exclude Lau --r-range 0.1 0.9 --no-random-interaction"
    printed = json.loads(
        run("fit", "calcium_weight", "--json", "--r-by-study", "Winters:control=0.7", *flags.split())
    )
    analysis = ipd.analyse(
        ipd.example("calcium_weight"), r={"treatment": 0.9, "control": 0.8}, variance="arm", exclude=["Lau"],
        r_range=(0.1, 0.9), random_interaction=False, r_by_study={"Winters": {"control": 0.7}},
    )  # fmt: skip
    assert ipd.Settings(**printed["settings"]) == analysis.settings
    assert (printed["estimate"], *printed["ci"]) == (analysis.primary.estimate, *analysis.primary.ci)
    assert printed["estimators"]["change"]["se"] == analysis.fit("change").se


def test_every_setting_is_a_flag(run):
    text = run("fit", "--help")
    assert [name for name in ipd.Settings.model_fields if f"--{name.replace('_', '-')} " not in text] == []


def test_a_saved_analysis_keeps_its_settings_unless_a_flag_changes_them(run):
    first = json.loads(run("fit", "calcium_weight", "--r", "0.9", "--json", "--save", "review.json"))
    assert json.loads(run("fit", "review.json", "--json")) == first
    changed = json.loads(run("fit", "review.json", "--json", "--variance", "arm"))["settings"]
    assert (changed["r"], changed["variance"]) == (0.9, "arm")


def test_tables_print_labels_as_typed(run):
    summarised(people(1)).replace("T0", "[bold]T0[/bold] :smile:").to_csv("trials.csv", index=False)
    assert "[bold]T0[/bold] :smile:" in run("fit", "trials.csv", "--sensitivity", "--interaction")


def test_counts_are_fitted_too(run):
    assert json.loads(run("fit", "bcg", "--json"))["estimate"] == pytest.approx(-0.74177, abs=1e-3)


def test_an_ambiguous_sheet_names_the_flag(run):
    long_sheet(["Pain"]).replace("Usual care", "Tai Chi").to_csv("trials.csv", index=False)
    assert '--control "Tai Chi"' in run("fit", "trials.csv", status=2)
    assert "with Yoga than with Tai Chi" in run("fit", "trials.csv", "--control", "Tai Chi")
    assert "mean_baseline" in run("read", "trials.csv", "--control", "Tai Chi")


def test_a_sheet_of_several_outcomes_is_a_whole_review(run):
    sheet = long_sheet(weeks=(6, 12))
    sheet.to_csv("trials.csv", index=False)
    whole = json.loads(
        run("fit", "trials.csv", "--json", "--time", "6", "--r", "0.7", "--save", "review.json")
    )
    for outcome, printed in zip(("Pain", "Sleep", "Mood"), whole["analyses"].values(), strict=True):
        alone = ipd.one_stage(ipd.read(sheet, outcome=outcome, time=6), r=0.7).estimate
        assert printed["estimate"] == pytest.approx(alone)
    assert json.loads(run("fit", "review.json", "--json")) == whole
    name = list(whole["analyses"])[1]
    assert json.loads(run("fit", "review.json", "--json", "--analysis", name)) == whole["analyses"][name]
    assert all(name in run("fit", "review.json") for name in whole["analyses"])
    assert "--analysis" in run("simulate", "review.json", status=2)


def test_a_flag_overrides_the_own_settings_of_a_saved_reviews_analyses(run):
    ipd.read_review(long_sheet()).with_changes("Pain, 12 weeks", r=0.1).save("review.json")
    printed = json.loads(run("fit", "review.json", "--json", "--r", "0.9"))["analyses"]
    assert {analysis["settings"]["r"] for analysis in printed.values()} == {0.9}


def test_json_gives_no_i2_where_the_table_gives_none(run):
    assert json.loads(run("fit", "sleep_apnea", "--json", "--no-random-treatment"))["i2"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "nothing.csv"], "no file nothing.csv"),
        (["fit", "iron", "--variance", "each"], "'study', 'arm', 'group' or 'common'"),
        (["fit", "iron", "--routes", "change"], "--routes: change needs a name"),
        (["fit", "iron", "--sd-ratio", "-7"], "--sd-ratio: must be at least 0.01"),
        (["fit", "iron", "--r", "0.5", "--r", "0.6"], "give one value"),
        (["fit", "iron", "--r-range", "0,2", "0,9"], "--r-range: must be a number"),
        (["fit", "iron", "--rho", "high"], "high is not a number"),
        (["fit", "iron", "--r", "0,5"], "written with a point"),
        (["fit", "iron", "--header-row", "B"], "B is not a whole number"),
        (["simulate", "--seed", "x"], "x is not a whole number"),
        (["explore", "--port", "99999"], "from 1 to 65535"),
        (["fit", "iron", "--sheet", "one"], "do not apply"),
        (["report", "iron", "-o", "missing/review.pdf"], "missing"),
    ],
)
def test_bad_input_exits_with_a_message(run, arguments, message):
    assert message in run(*arguments, status=2)


def test_a_header_row_beyond_the_sheet_is_refused(run):
    long_sheet(["Pain"]).to_csv("trials.csv", index=False)
    assert "the sheet ends at row 13" in run("fit", "trials.csv", "--header-row", "95", status=2)


def test_advice_on_the_column_of_trial_names_gives_its_flag_and_not_the_settings():
    assert as_flags([Remedy("study", "Author")]) == "Add --study-column Author."


def test_an_impossible_value_has_no_traceback(tmp_path):
    summarised(people(1)).assign(sd_followup=-1).to_csv(tmp_path / "bad.csv", index=False)
    done = subprocess.run(
        [sys.executable, "-m", "pseudoipd", "fit", tmp_path / "bad.csv"], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "sd_followup" in done.stderr
    assert "Traceback" not in done.stderr


def test_nothing_is_overwritten_by_accident(run, tmp_path):
    run("template", "data")
    before = (tmp_path / "trials.xlsx").read_bytes()
    assert "exists already" in run("template", "data", status=2)
    assert "being read" in run("report", "trials.xlsx", "-o", "trials.xlsx", status=2)
    assert (tmp_path / "trials.xlsx").read_bytes() == before


def test_a_copied_template_reports_a_saved_analysis(run, tmp_path):
    ipd.analyse(ipd.example("sleep_apnea"), variance="arm").save("review.json")
    run("template", "summary")
    run("report", "review.json", "-o", "review.html", "--template", "summary.ipynb")
    assert "−41.07" in (tmp_path / "review.html").read_text()


def test_simulate_writes_its_measures(run):
    run("simulate", "sleep_apnea", "--replicates", "20", "--jobs", "1", "-o", "measures.csv")
    assert set(pd.read_csv("measures.csv").replicates) == {20}


def test_flags_ask_for_a_multilevel_model_or_a_network(run):
    sheet = long_sheet(weeks=(6, 12), arms=("Yoga", "Pilates"))
    sheet.to_csv("trials.csv", index=False)
    review = ipd.read_review(sheet)
    several = json.loads(run("fit", "trials.csv", "--json", "--multilevel", "--rho", "0.7"))["summary"]
    assert [row["estimate"] for row in several] == pytest.approx(
        [ipd.multilevel(review, outcome=outcome, rho=0.7).estimate for outcome in review.outcomes]
    )
    flags = ["--json", "--network", "--reference", "Yoga", "--outcome", "Pain", "--time", "6"]
    expected = ipd.network(review, outcome="Pain", time=6, reference="Yoga").comparisons.estimate[:2]
    assert [
        row["estimate"] for row in json.loads(run("fit", "trials.csv", *flags))["summary"]
    ] == pytest.approx(list(expected))


def test_flags_give_a_legend(run):
    sheet = long_sheet(["Pain"])
    expected = ipd.one_stage(ipd.read(sheet)).estimate
    treated = sheet["Arm"] == sheet["Arm"][0]
    sheet.assign(Arm=treated.map({True: 0, False: 1})).to_csv("trials.csv", index=False)
    flags = ["--legend", "Arm=0=Yoga", "--legend", "Arm=1=Usual care"]
    assert json.loads(run("fit", "trials.csv", "--json", *flags))["estimate"] == pytest.approx(expected)


def test_flags_drop_a_row_and_correct_a_cell(run):
    sheet = long_sheet(["Pain"])
    sheet.to_csv("trials.csv", index=False)
    flags = ["--row", "2=drop", "--row", "3=drop", "--cell", "H4=11.5"]
    sheet.loc[2, "Final mean"] = 11.5
    expected = ipd.one_stage(ipd.read(sheet[2:])).estimate
    assert json.loads(run("fit", "trials.csv", "--json", *flags))["estimate"] == pytest.approx(expected)


ACROSS = "Study,Outcome,n_e,mean_e,sd_e,n_c,mean_c,sd_c"


@pytest.mark.parametrize(
    "lines",
    [
        [
            f"{ACROSS},Intervention,Comparator",
            'A,Pain,9,5,2,9,7,2,"Yoga 8""",Run',
            'B,Pain,8,7,2,8,4,3,Run,"Yoga 8"""',
        ],
        [
            f"{ACROSS},g,SE",
            "A,Pain,9,5,2,9,7,2,0.95,0.5",
            "B,Pain,9,,,9,,,0.4,0.5",
            "C,Sleep,8,5,2,8,7,2,0.9,0.5",
        ],
        [f"{ACROSS},n_END,mean_END,sd_END", "A,Pain,9,5,2,9,7,2,8,6,2", "B,Pain,7,5,2,7,7,3,6,6,3"],
    ],
    ids=["swapped", "opposed", "further arm"],
)
def test_an_offered_answer_can_be_typed_as_it_is_printed(run, lines):
    Path("trials.csv").write_text("\n".join(lines))
    with pytest.raises(ipd.DataError) as raised:
        ipd.read("trials.csv", outcome="Pain")
    remedy = raised.value.note.remedies[0]
    flags = shlex.split(as_flags([remedy]).removeprefix("Add ").partition(f" {remedy.purpose}")[0])
    trials = ipd.read("trials.csv", outcome="Pain", **{remedy.keyword: remedy.value})
    found = json.loads(run("fit", "trials.csv", "--json", "--outcome", "Pain", "--measure", "SMD", *flags))
    assert found["estimate"] == pytest.approx(ipd.analyse(trials, measure="SMD").primary.estimate)
