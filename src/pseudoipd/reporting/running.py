"""Running a notebook in a kernel of its own, on this interpreter."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL
from typing import TYPE_CHECKING, Any

from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from pseudoipd.errors import ReportError
from pseudoipd.reporting.handover import EXPORTING

if TYPE_CHECKING:
    from nbformat import NotebookNode

_KERNEL_ARGUMENTS = [
    "--HistoryManager.enabled=False",
    "--InteractiveShell.colors=nocolor",
    # Vector figures: SVG for the page, and PDF for the PDF, where its text can be selected.
    "--InlineBackend.figure_formats=svg",
    "--InlineBackend.figure_formats=pdf",
    # The kernel loads its libraries while this process loads its own.
    "--IPKernelApp.exec_lines=import pseudoipd.reporting.show",
]
_STARTUP_SECONDS = 180


@contextmanager
def kernel(folder: Path, scratch: Path) -> Iterator[AsyncKernelManager]:
    """Launch a kernel that works in `folder`, without waiting for it, and end it whatever happens."""
    manager = AsyncKernelManager(
        kernel_name=NATIVE_KERNEL_NAME,
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        connection_file=str(scratch / "kernel.json"),
    )
    environment = {
        **os.environ,
        EXPORTING: "1",
        "IPYTHONDIR": str(scratch),  # a report must not depend on one person's start-up scripts
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path if entry),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }
    run_sync(manager.start_kernel)(
        extra_arguments=_KERNEL_ARGUMENTS, cwd=str(folder), env=environment, stdout=DEVNULL, stderr=DEVNULL
    )
    try:
        yield manager
    finally:
        run_sync(manager.shutdown_kernel)(now=True)


def execute(
    notebook: "NotebookNode", manager: AsyncKernelManager, name: str, meanwhile: Callable[[int], None]
) -> None:
    """Run each cell, filling in its outputs. `meanwhile(index)` is called while the kernel works on a cell.

    The first cell is the one that hands over the analysis, so an index is also the cell's number in the
    template, counted from 1.
    """
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError, DeadKernelError

    def after_sending(cell_index: int, **_: Any) -> None:
        meanwhile(cell_index)

    # Despite its name, this hook runs as soon as a cell has been sent.
    client = NotebookClient(
        notebook,
        manager,
        on_cell_complete=after_sending,
        startup_timeout=_STARTUP_SECONDS,
        iopub_timeout=_STARTUP_SECONDS,
        record_timing=False,
    )
    try:
        channels = client.start_new_kernel_client()
    except RuntimeError as error:
        raise ReportError(f"The Python kernel that runs the report did not start: {error}") from None
    try:
        for index, cell in enumerate(notebook.cells):
            try:
                client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
            except CellExecutionError as error:
                raise cell_error(name, index, cell.source, f"{error.ename}: {error.evalue}") from None
            except DeadKernelError:
                raise cell_error(name, index, cell.source, "Python stopped while running it.") from None
    finally:
        channels.stop_channels()


def cell_error(name: str, number: int, source: str, reason: str) -> ReportError:
    """Names the cell by its place among all the template's cells, and by its first line."""
    if number == 0:
        return ReportError(f"The analysis could not be passed to {name}. {reason}")
    opening = source.strip().partition("\n")[0]
    return ReportError(f"Cell {number} of {name} failed (it starts: {opening[:70]})\n{reason[:600]}")
