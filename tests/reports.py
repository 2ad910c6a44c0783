"""Small reviews for the tests of tables, prose and reports, and a way to read a PDF back."""

import io
import re
from functools import cache

import docx
import pandas as pd
from pypdf import PdfReader

import pseudoipd as ipd
from pseudoipd.review.certainty import Certainty, Judgement
from pseudoipd.trials import Trials

AWKWARD = [
    "<script>alert(1)</script>",
    "#let x = $a$ | *b*",
    "{{ 7*7 }} {% raw %}",
    'O\'Brien "q" \\n \\',
    "Müller Ελλάδα Иванов",
    "=1+1 [bold]x[/bold]",
]


def arms(names="ABCDEF", effect=-4.0, **columns):
    """Complete two-arm trials, whose effects are spread around `effect`."""
    rows = [
        {
            "study": name,
            "arm": role,
            "n": 30 + 7 * index + treated,
            "mean_baseline": 50.0 + 2 * index,
            "sd_baseline": 8.0 + 0.3 * index,
            "mean_followup": 49.0 + 2 * index + treated * (effect + 0.9 * (index % 3 - 1)),
            "sd_followup": 8.4 + 0.2 * index + 0.3 * treated,
            "r": 0.52 + 0.031 * (index % 9),
        }
        for index, name in enumerate(names)
        for treated, role in ((1, "treatment"), (0, "control"))
    ]
    return pd.DataFrame(rows).assign(**columns)


def review(names="ABCDEF", effect=-4.0, **columns):
    return Trials.from_frame(arms(names, effect, **columns))


def pdf_pages(content):
    """Each page's text, with every run of space as one."""
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(content)).pages]


def numbers_after(label, text, count):
    """The first numbers that follow the last mention of a label."""
    found = re.findall(r"−?\d[\d,]*\.?\d*", text.rpartition(label)[2])[:count]
    return [float(number.replace("−", "-").replace(",", "")) for number in found]


def word_tables(path):
    """Each captioned table's rows of text, by the words of its caption."""
    tables, caption = {}, None
    for part in docx.Document(path).iter_inner_content():
        if isinstance(part, docx.table.Table) and caption:
            tables[caption], caption = [[cell.text for cell in row.cells] for row in part.rows], None
        elif isinstance(part, docx.text.paragraph.Paragraph) and part.style.name == "Caption":
            caption = part.text.partition(". ")[2] if part.text.startswith("Table") else None
    return tables


def word_text(path, style=""):
    """The paragraphs outside tables, or those whose style's name starts so."""
    return [part.text for part in docx.Document(path).paragraphs if part.style.name.startswith(style)]


@cache
def whole_review():
    """Pain in six trials and falls in four, with judgements and planned analyses. Sleep waits for its measure."""
    common = {
        "time": "12 weeks",
        "Setting": lambda own: own.study.map(dict(zip("ABCDEF", ["Home", "Clinic"] * 3, strict=True))),
    }
    pain = arms(outcome="Pain", unit="mm", **common).round(3).drop(columns="r")
    falls = arms("ABCD", outcome="Falls", **common)[["study", "arm", "n", "outcome", *common]]
    sleep = arms("AB", outcome="Sleep", unit=["h", "h", "min", "min"], **common).round(3)
    sheet = pd.concat([pain, falls.assign(events=[3, 9, 5, 12, 4, 15, 9, 11]), sleep])
    sheet["arm"] = sheet.arm.map({"treatment": "Tai Chi", "control": "Usual care"})
    certainty = Certainty(
        grade="low",
        risk_of_bias=Judgement(concern="serious", reason="Nobody was blinded."),
        indirectness=Judgement(concern="not_serious"),
        imprecision=Judgement(concern="serious"),
    )
    ratings = [
        ("A", "Overall", "high"),
        ("B", "Overall", "some"),
        *((name, "Overall", "low") for name in "CDE"),
    ]
    return (
        ipd.read_review(sheet)
        .with_title("Tai Chi for knee pain")
        .with_changes("Pain, 12 weeks", direction="lower", important_difference=3.5, certainty=certainty)
        .with_bias([*ratings, ("F", "Randomisation process", "high")])
        .with_characteristics(["Setting"])
        .with_planned(["Setting"], {"Two trials": {"exclude": ["C", "D", "E", "F"]}, "r = 0.3": {"r": 0.3}})
    )
