"""Small reviews for the tests of tables, prose and reports, and a way to read a PDF back."""

import io
import re

import docx
import pandas as pd
from pypdf import PdfReader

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
