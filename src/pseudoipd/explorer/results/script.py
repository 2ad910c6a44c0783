"""The few lines of Python that reproduce what is on screen."""

from collections.abc import Mapping

from pseudoipd.explorer.session import PASTED, Session
from pseudoipd.settings import Settings


def script(session: Session) -> str:
    """Every label and value is written by `repr`, so a user's text stays a string."""
    lines = ["import pseudoipd as ipd", ""]
    if session.sheet is None and session.source == "trials":
        lines.append("# `trials` is the table that you gave to ipd.explore().")
    elif session.sheet is None:
        lines.append(f"trials = {session.source}")
    else:
        sheet = session.sheet
        source = sheet.content.decode() + "\n" if sheet.name == PASTED else sheet.name
        lines.append(f"trials = {_call('ipd.read', [repr(source)], sheet.options)}")
    for edit in session.edits:
        place = [repr(edit.study), repr(edit.arm)]
        lines.append(f"trials = {_call('trials.edit', place, {edit.column: edit.value})}")

    # A completed table brings its own settings, so a return to a default must be spelled out.
    inherited = (session.trials and session.trials.settings) or Settings()
    named = {*session.settings.changed(), *inherited.changed()}
    settings = {name: value for name, value in session.settings if name in named}
    lines += [
        f"analysis = {_call('ipd.analyse', ['trials'], settings)}",
        "print(analysis.primary)",
        '# ipd.report(analysis, "report.pdf")',
    ]
    return "\n".join(lines) + "\n"


def _call(function: str, arguments: list[str], keywords: Mapping[str, object]) -> str:
    written = [f"{name}={value!r}" for name, value in keywords.items()]
    if not all(name.isidentifier() for name in keywords):
        written = [f"**{dict(keywords)!r}"]
    parts = [*arguments, *written]
    if len(line := f"{function}({', '.join(parts)})") <= 80:
        return line
    return f"{function}(\n" + "".join(f"    {part},\n" for part in parts) + ")"
