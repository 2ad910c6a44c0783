"""A full report, beside executing a notebook that only imports pandas and altair. The target is twice that.

"cold" times a new Python process from start to finish, as the command line has it. "warm" times a second call
in this process, as the explorer has it; each call still starts its own kernel. The runs alternate.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import generated, show

import pseudoipd as ipd

ROUNDS = 3
PEER = """
import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("import pandas, altair")])
manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
NotebookClient(notebook, manager).execute(cleanup_kc=True)
"""
OURS = "import sys, pseudoipd as ipd; ipd.report(ipd.load(sys.argv[1]), sys.argv[2])"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_new_process(code: str, *arguments: Path) -> None:
    subprocess.run([sys.executable, "-c", code, *arguments], check=True)


def compare(ours: Callable[[], object], peer: Callable[[], object]) -> dict[str, float]:
    pairs = [(timed(ours), timed(peer)) for _ in range(ROUNDS)]
    own, theirs = map(statistics.median, zip(*pairs, strict=True))
    return {"report (s)": own, "bare notebook (s)": theirs, "ratio": own / theirs}


def measure(name: str, trials: ipd.Trials, output: Path) -> list[dict[str, object]]:
    saved = ipd.analyse(trials).save(output.with_suffix(".json"))
    cold = compare(lambda: in_new_process(OURS, saved, output), lambda: in_new_process(PEER))
    warm = compare(lambda: ipd.report(ipd.load(saved), output), lambda: exec(PEER, {}))
    return [
        {"data": name, "format": output.suffix, "start": start, **times}
        for start, times in (("cold", cold), ("warm", warm))
    ]


def main() -> None:
    cases = [
        ("calcium_weight", ipd.example("calcium_weight"), ".pdf"),
        ("calcium_weight", ipd.example("calcium_weight"), ".html"),
        ("bcg", ipd.example("bcg"), ".pdf"),
        ("20 generated trials", ipd.read(generated(20, seed=time.time_ns() % 10**6)), ".pdf"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        ipd.report(cases[0][1], Path(folder, "first.pdf"))
        exec(PEER, {})
        show(
            [
                row
                for name, trials, suffix in cases
                for row in measure(name, trials, Path(folder, f"report{suffix}"))
            ]
        )


if __name__ == "__main__":
    main()
