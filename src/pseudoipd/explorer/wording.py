"""The library's advice names Python keywords. In the panel, it names the controls instead."""

import re

from pseudoipd.settings import Settings, label

# What the Data tab calls each keyword of `read`.
MENUS = {
    "sheet": "Sheet",
    "outcome": "Outcome",
    "time": "Follow-up time",
    "control": "Control arms",
    "arms": "Arms to keep",
    "contrast": "Kind of difference",
    "columns": "Correct the columns",
    "where": "Use only some rows",
    "study": "Trial names",
    "decimal": "Decimal mark",
    "encoding": "Text encoding",
}

_PHRASES = {
    'two_stage(effect="interaction")': 'effect="interaction"',
    "Use two_stage for": 'Use effect="best" for',
    "with the default df": "with the default interval method",
    "so sd_ratio changes": "so the SD ratio changes",
}
_SETTING = re.compile(rf'\b({"|".join(Settings.model_fields)})=(?:"([\w-]+)"|(True|False)\b)')
# A keyword with no value is known by what follows it, so that a label such as "(control= 20)" is left alone.
_BARE = r"(?= (?:keeps|says|makes|names|would|maps|and study=)|[.,](?!\d)|$)"
_READING = re.compile(rf"\b({'|'.join(MENUS)})=(?:\{{(['\"].*?)\}}|'([^']*)'|{_BARE})", re.MULTILINE)
_REFUSED = re.compile(rf"^(  - )({'|'.join(Settings.model_fields)}) = ", re.MULTILINE)


def for_panel(message: str) -> str:
    """The message, with each keyword argument put as the control that sets it."""
    if "=" not in message and "_" not in message:  # most of a table's cells
        return message
    for phrase, plainer in _PHRASES.items():
        message = message.replace(phrase, plainer)
    worded = _READING.sub(_menu, _SETTING.sub(_setting, message))
    worded = re.sub(r"\b([Pp])ass “", lambda verb: "Use “" if verb[1] == "P" else "use “", worded)
    return _REFUSED.sub(lambda found: f"{found[1]}{Settings.model_fields[found[2]].title} = ", worded)


def _setting(found: re.Match[str]) -> str:
    name, choice, ticked = found.groups()
    state = f"set to “{label(name, choice)}”" if choice else "ticked" if ticked == "True" else "unticked"
    return f"“{Settings.model_fields[name].title}” {state}"


def _menu(found: re.Match[str]) -> str:
    name, pairs, value = found.groups()
    detail = value or (pairs or "").removesuffix(": ...").replace(": ", " → ")
    return f"“{MENUS[name]}”" + (f" ({detail})" if detail else "")
