"""Scales that run opposite ways."""

import pytest

import pseudoipd as ipd
from pseudoipd.display.tables import table

SHEET = """Study,Arm,Outcome,Scale,N,Baseline mean,Baseline SD,Final mean,Final SD
A,CBT,Mood,BDI,24,31.5,6.1,22.0,7.0
A,Control,Mood,BDI,26,30.8,5.9,29.0,6.2
B,CBT,Mood,BDI,41,28.2,4.4,20.9,5.8
B,Control,Mood,BDI,39,28.9,4.9,26.5,5.1
C,CBT,Mood,WHO-5,30,35,11,52,15
C,Control,Mood,WHO-5,31,36,12,42,14
D,CBT,Mood,WHO-5,50,38,10,50,13
D,Control,Mood,WHO-5,48,37,11,43,12
E,CBT,Mood,WHO-5,35,39,10,48,13
E,Control,Mood,WHO-5,33,39,11,44,12
"""
WAYS = {"BDI": "lower", "WHO-5": "higher"}


@pytest.fixture(scope="module")
def review():
    return ipd.read_review(SHEET).with_changes("Mood", measure="SMD", direction=WAYS)


def estimate(review, name="Mood"):
    return review.analyses[name].primary.estimate


def findings(review):
    return [str(getattr(cell, "text", cell)) for cell in table("findings", review).rows[0].cells]


def test_a_domain_of_scales_takes_shared_directions_and_an_smd(review):
    domain = ipd.read_review(SHEET).with_groupings(domains={"Feeling": ["BDI", "WHO-5"]})
    assert domain.waiting["Feeling"].note.code == "directions"
    assert estimate(domain.with_methods(direction=WAYS), "Feeling") == estimate(review)


def test_shared_directions_serve_each_outcome_that_has_those_scales(review):
    sheet = SHEET + "A,CBT,Pain,VAS,24,6,2,4,2\nA,Control,Pain,VAS,26,6,2,5,2\n"
    shared = ipd.read_review(sheet).with_methods(measure="SMD", direction=WAYS)
    assert (estimate(shared), shared.settings("Pain").direction) == (estimate(review), None)
    assert estimate(shared.with_methods(direction=WAYS | {"VAS": "lower"})) == estimate(review)


def test_a_direction_for_a_scale_that_has_gone_is_not_passed_over():
    shared = ipd.read_review(SHEET).with_methods(measure="SMD", direction=WAYS)
    respelt = shared.updated(SHEET.replace("BDI", "Beck").replace("WHO-5", "Well-being"))[0]
    assert respelt.waiting["Mood"].note.code == "direction"


def test_an_smd_that_was_reversed_already_is_not_reversed_twice(review):
    rows = [
        f"{line},{smd},0.3"
        for line, smd in zip(SHEET.splitlines()[1::2], (1.1, 1, 0.7, 0.6, 0.3), strict=True)
    ]
    only = "F,CBT,Mood,BDI,20,,,,,0.9,0.3", "F,Control,Mood,BDI,20,,,,,,"
    sheet = "\n".join([f"{SHEET.splitlines()[0]},Hedges g,SE of g", *rows, *SHEET.splitlines()[2::2], *only])
    asked = ipd.read_review(sheet).with_changes("Mood", measure="SMD", direction=WAYS)
    answered = asked.with_sheet(asked.sheet.answer(asked.waiting["Mood"].note.remedies[0]))
    assert answered.analyses["Mood"].primary.studies.set_index("study")["estimate"]["F"] == pytest.approx(
        -0.9
    )


def test_the_sheets_own_smds_may_show_that_scales_run_both_ways(review):
    smds = ["Hedges g", *(own for g in ("1.1", "1.0", "0.7", "0.6", "0.3") for own in (g, ""))]
    sheet = "\n".join(map(",".join, zip(SHEET.splitlines(), smds, strict=True)))
    sheet = "\n".join(map(",".join, zip(sheet.splitlines(), ["SE of g", *["0.3", ""] * 5], strict=True)))
    asked = ipd.read_review(sheet).with_changes("Mood", measure="SMD")
    assert asked.waiting["Mood"].note.code == "directions"
    assert estimate(asked.with_changes("Mood", direction=WAYS)) == pytest.approx(estimate(review))


def test_findings_say_which_scale_was_reversed(review):
    comment = findings(review.with_changes("Mood", familiar_scale={"name": "BDI"}))[-1]
    assert comment.startswith(
        "Higher is better, with BDI reversed.\nOn BDI, where lower is better, this is 4."
    )
    row = findings(review.with_changes("Mood", measure="MD", exclude=list("CDE")))
    assert (row[1], row[-1]) == ("–", "Higher is better, with BDI reversed.")


def test_baselines_on_opposite_scales_are_no_moderator(review):
    trials = review.tables("Mood")[0]
    for fit, source in ((ipd.meta_regression, trials), (ipd.multilevel, review)):
        with pytest.raises(ipd.DataError, match="run opposite ways"):
            fit(source, moderators=["baseline"], measure="SMD", direction=WAYS)
        with pytest.raises(ipd.DataError, match=r"different scales \(BDI and WHO-5"):
            fit(source, moderators=["baseline"], measure="SMD", direction="lower")
    turned = ipd.meta_regression(
        trials, "baseline", direction={"BDI": "higher", "WHO-5": "lower"}, measure="SMD", exclude=["A", "B"]
    )
    assert turned.values["baseline"].tolist() == [35, 38, 39]


def test_scales_with_no_direction_are_named_beside_the_result():
    trials = ipd.read(SHEET)
    pairwise = ipd.analyse(trials, measure="SMD")
    for notes in (
        pairwise.notes,
        *(fit(trials, measure="SMD").notes for fit in (ipd.multilevel, ipd.network)),
    ):
        [note] = [note for note in notes if note.code == "same_way"]
        assert "BDI and WHO-5" in note
    for settings in ({"exclude": ["A", "B"]}, {"direction": "lower"}, {"measure": "MD"}):
        assert "same_way" not in [note.code for note in pairwise.replace(**settings).notes]


@pytest.mark.parametrize("model", ["pairwise", "multilevel", "network"])
@pytest.mark.parametrize("scales", ["Scale", "Questionnaire version"])
def test_a_column_that_marks_only_the_exceptions_is_asked_about(model, scales):
    marks = ["Direction", *[""] * 4, *["higher is better"] * 6]
    sheet = "\n".join(map(",".join, zip(SHEET.replace("Scale", scales).splitlines(), marks, strict=True)))
    asked = ipd.read_review(sheet).with_changes("Mood", name="Mood", model=model, measure="SMD")
    lower, _ = asked.waiting["Mood"].note.remedies
    assert lower.value == dict.fromkeys(["BDI"] if scales == "Scale" else "AB", "lower")
    assert asked.with_methods(direction="lower").waiting["Mood"].note.code == "directions"
    right = ipd.read_review(SHEET).with_changes(
        "Mood", name="Mood", model=model, measure="SMD", direction=WAYS
    )
    answered = asked.with_changes("Mood", direction=lower.value)
    assert answered.summary().estimate.tolist() == pytest.approx(right.summary().estimate.tolist())


@pytest.mark.parametrize("benefit", ["-", ""])
def test_smds_that_were_aligned_by_direction_are_not_reversed_again(benefit):
    sheet = """Study,Scale,Direction,n int,mean int,sd int,n con,mean con,sd con,Hedges g,SE
Abel,ODI,Lower is better,24,25.0,7.0,26,29.0,6.2,~0.60,0.29
Bose,ODI,Lower is better,36,25.1,6.4,34,30.0,7.1,~0.72,0.25
Cruz,ODI,Lower is better,40,7.3,5.5,39,10.5,5.1,~0.60,0.23
Egan,SF-36,Higher is better,50,70,17,48,60,16,~0.60,0.20
Fox,PSFS,Higher is better,55,,,58,,,~0.50,0.19
Gil,RMDQ,Lower is better,45,,,44,,,~0.80,0.22
""".replace("~", benefit)
    with pytest.raises(ipd.DataError, match="on like scales"):
        ipd.read(sheet)
    fit = ipd.analyse(ipd.read(sheet, rows={"opposed": "reverse"}), measure="SMD").primary
    assert fit.studies.estimate.tolist()[-2:] == pytest.approx([-0.5, -0.8])
