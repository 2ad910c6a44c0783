"""What a report needs in order to start other processes, and to leave none behind."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def child_environment() -> dict[str, str]:
    """In it, Python finds the packages that this process does."""
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path if entry),
    }


@contextmanager
def tidy_if_terminated() -> Iterator[None]:
    """SIGTERM would end Python without running any `finally`. A program's own handler is left in place."""
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    )
    if ours:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
