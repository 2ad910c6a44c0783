"""Values as R source. Users' text stays inside string literals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

_PER_LINE = 6


def literal(value: Any) -> str:
    """In ASCII, so that it reads the same in any locale."""
    if not isinstance(value, str):
        return "NA" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    escaped = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c) or 32:x}}}" for c in value)
    return f'"{"".join(escaped)}"'


def vector(values: Sequence[Any]) -> str:
    items = list(map(literal, values))
    lines = (", ".join(items[start : start + _PER_LINE]) for start in range(0, len(items), _PER_LINE))
    return "c(" + ",\n    ".join(lines) + ")"


def data_frame(columns: Mapping[str, Any]) -> str:
    """Without its empty columns."""
    filled = {name: values for name, values in columns.items() if set(map(literal, values)) - {"NA"}}
    return (
        "data.frame(\n"
        + ",\n".join(f"  {name} = {vector(values)}" for name, values in filled.items())
        + "\n)"
    )
