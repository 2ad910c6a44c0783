"""The `pseudoipd` command."""

import io
import signal
import sys
import warnings


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A fault in the input is printed without a traceback, and exits with status 2."""
    # Windows gives a redirected stream its own code page, which has no τ or minus sign.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Ending by an exception lets every worker, kernel and scratch file be cleared away.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        _run(arguments)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _run(arguments: list[str] | None) -> None:
    from pseudoipd.cli.commands import app
    from pseudoipd.cli.flags import as_flags
    from pseudoipd.errors import PseudoIPDError

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
        try:
            app(arguments, prog_name="pseudoipd")
        except (PseudoIPDError, OSError) as error:
            message = error.advised(as_flags) if isinstance(error, PseudoIPDError) else error
            print(f"Error: {message}", file=sys.stderr)
            sys.exit(2)
