"""The `pseudoipd` command."""

import sys
import warnings

from pseudoipd.cli.commands import app
from pseudoipd.cli.flags import suggestions
from pseudoipd.errors import DataError, PseudoIPDError


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A fault in the input is printed without a traceback, and exits with status 2."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
        try:
            app(arguments, prog_name="pseudoipd")
        except (PseudoIPDError, OSError) as error:
            hints = suggestions(error.choices) if isinstance(error, DataError) else []
            print(f"Error: {error}", *hints, sep="\n", file=sys.stderr)
            sys.exit(2)
