"""A column of codes with a legend reads as the same column in words does."""

import itertools
import random

import openpyxl
import pytest
from openpyxl.comments import Comment
from sheets import as_text, question, quietly, table

from pseudoipd import read_review
from pseudoipd.reading import Sheet
from pseudoipd.reading.headers.legends import legend_in

NUMBERS = [
    [24, 22.4, 7.3],
    [26, 28.1, 6.6],
    [41, 20.9, 5.8],
    [39, 26.5, 5.1],
    [15, 27.7, 9.4],
    [17, 32.3, 8.8],
]
STUDIES = [study for study in ("Abel 2019", "Cruz 2020", "Diaz 2021") for _ in "tc"]
ARMS = ["Yoga", "Usual care"] * 3


def by_trial(*entries):
    return [entry for entry in entries for _ in "tc"]


# Each with the keywords that it needs, a field that shows its effect, and that field's right values.
COLUMNS = {
    "Design": (
        by_trial("parallel", "cross-over", "cluster RCT"),
        {},
        "design",
        by_trial("parallel", "crossover", "cluster"),
    ),
    "Cluster": (by_trial("no", "yes", "no"), {}, "design", by_trial(None, "cluster", None)),
    "Direction": (
        by_trial("higher is better", "lower is better", "lower is better"),
        {},
        "direction",
        by_trial("higher", "lower", "lower"),
    ),
    "Data type": (
        by_trial("post", "change", "post"),
        {},
        "mean_change",
        [None, None, 20.9, 26.5, None, None],
    ),
    "Reported as": (
        by_trial("SD", "SE", "SD"),
        {"columns": "statistic"},
        "se_followup",
        [None, None, 5.8, 5.1, None, None],
    ),
    "Include": (by_trial("yes", "no", "yes"), {"columns": "keep"}, "n", [24, 26, 15, 17]),
    "Outcome": (by_trial("pain", "sleep (hours)", "pain"), {"outcome": "sleep (hours)"}, "n", [41, 39]),
    "Time": (by_trial("6 weeks", "12 months", "8 weeks"), {"time": "7 weeks"}, "n", [24, 26, 15, 17]),
    "Group": (ARMS[::-1], {}, "role", ["control", "treatment"] * 3),
}
STYLES = {
    "equals": ("{header} ({legend})", "{code}={words}", ", "),
    "spaced": ("{header} [{legend}]", "{code} = {words}", "; "),
    "no separator": ("{header}: {legend}", "{code}={words}", " "),
    "lines": ("{header}\n{legend}", "{code}: {words}", "\n"),
    "list": ("{header}: {legend}", "{code}. {words}", " "),
    "dashes": ("{header} ({legend})", "{code} - {words}", " / "),
}


def rows_with(header, cells):
    arms = {} if header.startswith("Group") else {"Group": ARMS}
    columns = {"Study": STUDIES, **arms, header: cells}
    return [
        [*columns, "N", "Mean", "SD"],
        *([*labels, *own] for *labels, own in zip(*columns.values(), NUMBERS, strict=True)),
    ]


def coded(name, seed=0):
    """Its cells in codes, and the words for each code."""
    words = list(dict.fromkeys(COLUMNS[name][0]))
    codes = random.Random(seed).sample(range(len(words) + 1), len(words))
    return [codes[words.index(entry)] for entry in COLUMNS[name][0]], dict(
        sorted(zip(codes, words, strict=True))
    )


def assert_right(source, name, header, **more):
    _, keywords, field, expected = COLUMNS[name]
    keywords = {key: {header: said} if key == "columns" else said for key, said in keywords.items()}
    trials = quietly(source, **keywords, **more)
    assert [value for (value,) in table(trials, field)] == expected
    assert quietly(source, plan=trials.plan.to_json()) == trials


@pytest.mark.parametrize(("name", "style"), list(itertools.product(COLUMNS, STYLES)))
def test_a_legend_in_the_header(name, style):
    (cells, legend), (whole, part, between) = coded(name, seed=style), STYLES[style]
    said = between.join(part.format(code=code, words=words) for code, words in legend.items())
    header = whole.format(header=name, legend=said)
    assert_right(as_text(rows_with(header, cells)), name, " ".join(header.split()))


@pytest.mark.parametrize("name", COLUMNS)
def test_a_legend_in_a_note_under_the_table(name):
    cells, legend = coded(name)
    said = "; ".join(f"{code} = {words}" for code, words in legend.items())
    note = f"Note. Funding: 0 = none; 1 = industry; 2 = state. {name}: {said}. Sex: 1 = men; 2 = women."
    assert_right(as_text([*rows_with(name, cells), [note]]), name, name)


@pytest.mark.parametrize("name", COLUMNS)
def test_a_legend_in_a_comment_on_the_header(name, tmp_path):
    (cells, legend), book = coded(name), openpyxl.Workbook()
    for row in (rows := rows_with(name, cells)):
        book.active.append(row)
    said = "\n".join(f"{code} = {words}" for code, words in legend.items())
    book.active.cell(1, rows[0].index(name) + 1).comment = Comment(f"AB:\n{said}", "AB")
    book.save(tmp_path / "coded.xlsx")
    assert_right(tmp_path / "coded.xlsx", name, name)


@pytest.mark.parametrize("name", COLUMNS)
def test_a_legend_that_the_user_gives(name):
    cells, legend = coded(name)
    assert_right(as_text(rows_with(name, cells)), name, name, legend={name: legend})


@pytest.mark.parametrize(
    ("header", "code"),
    [("Include (1=yes, 2=no)", "drop_column"), ("Spread type (1=SD, 2=SE)", "row_statistic")],
)
def test_what_would_be_asked_of_the_words_is_asked_of_the_codes(header, code):
    assert question(as_text(rows_with(header, by_trial(1, 2, 1)))).note.code == code


def test_the_users_words_overrule_the_sheets():
    header = "Group (0=Yoga, 1=Placebo)"
    trials = quietly(as_text(rows_with(header, [0, 1] * 3)), legend={header: {0: "Sham", 1: "Tai Chi"}})
    assert table(trials, "arm", "role", "n")[:2] == [["Sham", "control", 24], ["Tai Chi", "treatment", 26]]


def test_rows_are_chosen_by_a_code_or_by_its_words():
    header = "Outcome (1=pain, 2=sleep)"
    sheet = as_text(rows_with(header, by_trial(1, 2, 1)))
    assert {quietly(sheet, where={header: wanted}).studies for wanted in (2, "sleep")} == {("Cruz 2020",)}


def test_a_moderator_keeps_its_numbers_unless_the_user_gives_words():
    header = "Intensity (1=low, 2=moderate, 3=high)"
    sheet = as_text(rows_with(header, by_trial(1, 3, 2)))
    assert table(quietly(sheet), header)[::2] == [[1], [3], [2]]
    assert table(quietly(sheet, legend={header: {3: "hard"}}), header)[::2] == [
        ["low"],
        ["hard"],
        ["moderate"],
    ]


def test_the_ends_of_a_scale_are_no_legend():
    people = [
        ["A", arm, before, after]
        for arm in ("Drug", "Placebo")
        for before, after in ((6, 0), (10, 4), (8, 5))
    ]
    trials = quietly(
        as_text([["Study", "Arm", "Baseline (0=none, 10=worst)", "Final (0=none, 10=worst)"], *people])
    )
    assert table(trials, "mean_baseline", "mean_followup") == [[8, 3], [8, 3]]


@pytest.mark.parametrize(
    ("text", "legend"),
    [
        ("Week (0 - 12 weeks)", {}),
        ("Pain (0-10)", {}),
        ("1. Study", {}),
        ("Group (0=yoga and 1=control)", {"0": "yoga", "1": "control"}),
        ("Group 0 = drug, Group 1 = placebo", {"0": "drug", "1": "placebo"}),
        ("Group (G1=drug | G2=placebo)", {"G1": "drug", "G2": "placebo"}),
        ("1 = crossover, 2 = parallel, Cluster: 1 = yes, 3 = no", {"1": "crossover", "2": "parallel"}),
        ("1 = crossover, 2 = parallel. Cluster 1 = yes", {"1": "crossover", "2": "parallel"}),
        ("Group (I = 1, C = 0)", {"1": "I", "0": "C"}),
        ("Design (P=parallel, C=crossover)", {"P": "parallel", "C": "crossover"}),
        ("Group (1=Vit. D 0.5 mg, 2=Vit. C)", {"1": "Vit. D 0.5 mg", "2": "Vit. C"}),
        ("Group (1=type 2: severe, 2=CBT, online)", {"1": "type 2: severe", "2": "CBT, online"}),
    ],
)
def test_where_a_codes_words_begin_and_end(text, legend):
    assert legend_in(text)[1] == legend


def with_note(header, cells, note):
    return as_text([*rows_with(header, cells), [note]])


@pytest.mark.parametrize(
    "opening", ["Group codes:", "Note: groups are coded as", "Notes:", "Coding:", "Group", ""]
)
def test_a_note_may_make_1_the_control(opening):
    trials = quietly(with_note("Group", [0, 1] * 3, f"{opening} 0 = drug, 1 = placebo"))
    assert table(trials, "role", "n")[:2] == [["treatment", 24], ["control", 26]]


@pytest.mark.parametrize(
    "note",
    ["Control group: 0 = active, 1 = placebo", "1 = data from authors", "0 = no pain, 10 = worst pain"],
)
def test_a_note_about_something_else_renames_no_arm(note):
    trials = quietly(with_note("Group", [1, 0] * 3, note))
    assert table(trials, "arm", "role")[:2] == [["1", "treatment"], ["0", "control"]]


@pytest.mark.parametrize(
    "note",
    [
        "Drug = 0, placebo = 1",
        "Group: 0 - drug, 1 - placebo",
        "Group: 1 = placebo",
        "Group: 0 = intervention",
    ],
)
def test_other_ways_to_say_that_1_is_the_control(note):
    assert table(quietly(with_note("Group", [0, 1] * 3, note)), "role")[:2] == [["treatment"], ["control"]]


@pytest.mark.parametrize(
    ("header", "cells", "field", "expected"),
    [
        ("Higher is better (1=yes)", (1, "Y", 1), "direction", ["higher"] * 3),
        ("Higher is better (1=yes)", (1, 0, 1), "direction", ["higher", "lower", "higher"]),
        ("Data type (1=post, 2=change)", (1, 2, "change"), "mean_change", [None, 20.9, 27.7]),
        ("Data type (1=post, 2=change)", (1, 2, 3), "mean_change", [None, 20.9, None]),
        ("Data type (1=post, 2=change)", (1, 2, "2*"), "mean_change", [None, 20.9, 27.7]),
        (
            "Design (1=parallel, 2=crossover)",
            (1, 2, "cluster"),
            "design",
            ["parallel", "crossover", "cluster"],
        ),
    ],
)
def test_an_entry_that_the_legend_lacks_is_read_as_it_stands(header, cells, field, expected):
    trials = quietly(as_text(rows_with(header, by_trial(*cells))))
    assert [value for (value,) in table(trials, field)[::2]] == expected


def test_joined_sheets_keep_their_own_legends_when_shared():
    first = with_note("Group", [0, 1] * 3, "Group: 0 = drug, 1 = placebo")
    second = with_note("Group", [1, 0] * 3, "Group: 1 = drug, 0 = placebo").replace("20", "19")
    shared = Sheet.open([first, second]).without_unused().with_cell(1, 3, "22.5")
    assert (
        table(shared.with_answers(rows={"same_control": "separate"}).trials(), "arm")
        == [["drug"], ["placebo"]] * 6
    )


def test_a_copys_own_legend_holds_and_the_change_is_said():
    sheet = Sheet.open(with_note("Group", [0, 1] * 3, "Group: 0 = drug, 1 = placebo")).without_unused()
    copy, notes = sheet.carried_to(with_note("Group", [1, 0] * 3, "Coding: 1 = drug, 0 = placebo"))
    assert table(copy.trials(), "arm", "n")[:2] == [["drug", 24], ["placebo", 26]]
    assert [note.code for note in notes] == ["lapsed"] * 2


@pytest.mark.parametrize(
    "first",
    [
        with_note("Group", [0, 1] * 3, "Coding: 0 = drug, 1 = placebo"),
        as_text(rows_with("Group (0 = drug, 1 = placebo)", [0, 1] * 3)),
    ],
    ids=["note", "header"],
)
def test_a_copy_without_the_legend_keeps_the_sign(first):
    copy, notes = Sheet.open(first).carried_to(as_text(rows_with("Group", [0, 1] * 3)))
    assert table(copy.trials(), "n", "role")[:2] == [[24, "treatment"], [26, "control"]]
    assert [note.code for note in notes] == ["lapsed"]
    recoded = copy.carried_to(with_note("Group", [1, 0] * 3, "Coding: 1 = drug, 0 = placebo"))[0]
    assert table(recoded.trials(), "n", "role")[:2] == [[24, "treatment"], [26, "control"]]


@pytest.mark.parametrize(
    ("header", "cells", "choice"),
    [
        ("Group", [1, 2] * 3, {"control": 2}),
        ("Outcome", by_trial(2, 1, 2), {"outcome": 2}),
        ("Include", by_trial(2, 1, 2), {"where": {"include": 2}, "columns": {"Include": "moderator"}}),
    ],
)
def test_a_choice_by_code_follows_its_words_to_a_copy_that_is_numbered_otherwise(header, cells, choice):
    legend = {header: {1: "Yoga", 2: "Stretching"}} if "where" in choice else None
    sheet = Sheet.open(
        with_note(header, cells, f"{header}: 1 = Yoga, 2 = Stretching"), legend=legend, **choice
    )
    words = [("Yoga", "Stretching")[cell - 1] for cell in cells]
    recoded = with_note(header, [3 - cell for cell in cells], f"{header}: 2 = Yoga, 1 = Stretching")
    copy = sheet.carried_to(as_text(rows_with(header, words)) if legend else recoded)[0]
    assert table(copy.trials(), "n", "role") == table(sheet.trials(), "n", "role")
    assert table(copy.trials(), "n", "role")[:2] == [[24, "treatment"], [26, "control"]]


def test_an_outcomes_number_is_not_taken_for_a_scales_code():
    rows = rows_with("Scale (1=VAS, 2=NRS, 3=PSQI)", by_trial(1, 3, 2))
    sheet = as_text(
        [[*row, outcome] for row, outcome in zip(rows, ["Outcome", *by_trial(1, 2, 1)], strict=True)]
    )
    assert quietly(sheet, outcome=2).studies == ("Cruz 2020",)


def test_abbreviations_stay_as_typed():
    trials = quietly(with_note("Group", ["EX", "UC"] * 3, "EX = exercise; UC = usual medical care"))
    assert table(trials, "arm", "role")[:2] == [["EX", "treatment"], ["UC", "control"]]


def test_visits_that_are_named_already_stay_so():
    rows = [
        ["A", arm, time, 20, mean, 2]
        for arm in ("Drug", "Placebo")
        for time, mean in (("Pre", 9), ("Post", 5))
    ]
    note = ["Time: Pre = week 1 of the season, Post = week 8"]
    trials = quietly(as_text([["Study", "Arm", "Time", "N", "Mean", "SD"], *rows, note]))
    assert table(trials, "mean_baseline", "mean_followup") == [[9, 5], [9, 5]]


def test_a_note_about_a_week_leaves_it_a_time():
    sheet = with_note("Week", by_trial(8, 24, 8), "Week 8 = end of treatment, week 24 = follow-up")
    assert quietly(sheet, time=24).studies == ("Cruz 2020",)


@pytest.mark.parametrize(
    ("header", "cells", "design"),
    [
        ("Cluster (1=GP practices, 0=patients)", (0, 1, 0), "cluster"),
        ("Crossover (1=AB/BA)", (0, 1, 0), "crossover"),
        ("Crossover (0=yes)", (1, 0, 1), "crossover"),
    ],
)
def test_a_flag_is_still_read_beside_its_legend(header, cells, design):
    assert table(quietly(as_text(rows_with(header, by_trial(*cells)))), "design")[::2] == [
        [None],
        [design],
        [None],
    ]


def test_each_persons_outcome_is_no_name():
    people = [
        ["A", arm, died] for arm, deaths in (("Drug", 1), ("Placebo", 3)) for died in [1] * deaths + [0] * 4
    ]
    trials = quietly(as_text([["Study", "Arm", "Outcome (1=dead, 0=alive)"], *people]))
    assert table(trials, "events", "n") == [[1, 5], [3, 7]]


def test_an_arm_may_be_named_by_its_code():
    trials = quietly(as_text(rows_with("Group (1=Yoga, 2=Stretching)", [1, 2] * 3)), control=2)
    assert table(trials, "arm", "role")[:2] == [["Yoga", "treatment"], ["Stretching", "control"]]


def test_a_legend_outlives_its_comment(tmp_path):
    book = openpyxl.Workbook()
    for row in (rows := rows_with("Group", [0, 1] * 3)):
        book.active.append(row)
    book.active["B1"].comment = Comment("0 = drug\n1 = placebo", "AB")
    book.save(tmp_path / "coded.xlsx")
    sheet = Sheet.open(tmp_path / "coded.xlsx")
    for later in (sheet.without_unused().with_cell(1, 3, "22.5"), sheet.carried_to(as_text(rows))[0]):
        assert table(later.trials(), "arm", "role")[:2] == [["drug", "treatment"], ["placebo", "control"]]


def test_the_words_of_an_unused_column_are_not_shared():
    sheet = as_text(rows_with("Site", by_trial(1, 2, 1)))
    sheet = Sheet.open(sheet, legend={"Site": {1: "Ward 7"}}, columns={"Site": "ignore"})
    assert "Ward 7" in str(sheet.to_dict())
    assert "Ward 7" not in str(sheet.without_unused().to_dict())


def test_a_legend_follows_its_column_to_a_longer_copy():
    rows = rows_with("Group", [2, 1] * 3)
    sheet = Sheet.open(as_text(rows[:5]), legend={"Group": {1: "Placebo", 2: "Drug"}})
    copy, notes = sheet.carried_to(as_text([row[::-1] for row in rows]))
    assert (table(copy.trials(), "arm", "n")[4:], notes) == ([["Drug", 15], ["Placebo", 17]], [])


@pytest.mark.parametrize(
    "legend", [{"Group": "Yoga"}, {"Group": {1: ["Yoga"]}}, {"Grop": {1: "Yoga"}}, "Group"], ids=str
)
def test_a_malformed_legend_is_refused(legend):
    error = question(as_text(rows_with("Group", [1, 0] * 3)), legend=legend)
    assert error.note.code == "no_column" or "legend takes" in str(error)


def test_a_code_stays_chosen_when_its_words_are_mended():
    typo, mended = (
        with_note("Group", [1, 2] * 3, f"Group: 1 = Yoga, 2 = {name}") for name in ("Tia chi", "Tai chi")
    )
    copy = Sheet.open(typo, control=2).carried_to(mended)[0]
    assert table(copy.trials(), "arm", "role")[1] == ["Tai chi", "control"]


def test_an_analysiss_own_control_follows_its_words():
    review = read_review(with_note("Group", [1, 2] * 3, "Group: 1 = Yoga, 2 = Running"))
    review = review.with_changes("Outcome", control="2")
    newer = review.updated(with_note("Group", [2, 1] * 3, "Group: 2 = Yoga, 1 = Running"))[0]
    assert table(newer.tables("Outcome")[0], "n", "role")[:2] == [[24, "treatment"], [26, "control"]]
