"""Decimal commas and thousands separators."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pseudoipd.reading.arrays import Array
from pseudoipd.reading.request import ask

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Notation:
    """How a sheet writes numbers. It only matters for a cell such as 1,234 or 1.234."""

    marks: frozenset[str]  # the decimal marks that other cells prove
    typed: bool

    @classmethod
    def of(cls, columns: Iterable[Array], decimal: str | None, typed: bool) -> "Notation":
        text = re.sub(r"[(\[]\d+,\d+[)\]]", "", " ".join(" ".join(column) for column in columns))
        proof = r"\d{0}(?:\d\d?(?![\d.,])|\d{{4}})|(?<![\d.,])(?:0|\d{{4,}}){0}\d"
        marks = {mark for mark in ".," if mark in text and re.search(proof.format(re.escape(mark)), text)}
        return cls(frozenset(decimal or marks), typed)

    def number(self, text: str, is_count: bool) -> float:
        text = text.replace(" ", "").replace("'", "").removesuffix(".")
        marks = [letter for letter in text if letter in ".,"]
        if not marks:
            return float(text)
        if len(marks) > 1:
            is_decimal = marks[-1] != marks[0]
        else:
            is_decimal = not _GROUPED.fullmatch(text) or self._is_decimal(marks[0], text, is_count)
        whole, _, fraction = text.rpartition(marks[-1]) if is_decimal else (text, "", "")
        return float(f"{re.sub('[.,]', '', whole)}{'.' if is_decimal else ''}{fraction}")

    def _is_decimal(self, mark: str, text: str, is_count: bool) -> bool:
        if mark == ".":
            is_thousands = is_count and "," in self.marks and not text.endswith("000")
            return not is_thousands and (self.typed or self.marks != {","})
        if is_count:
            return self.marks == {","} and text.endswith("000")
        if len(self.marks) != 1:
            ask(
                f"The comma in {text} may mark decimals or thousands. Which is the decimal mark?",
                decimal=".,",
            )
        return self.marks == {","}
