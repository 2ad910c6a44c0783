"""The command among a user's files, under Windows's encodings, and when it is stopped."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import pseudoipd as ipd
from pseudoipd.cli import main

COMMAND = [sys.executable, "-m", "pseudoipd"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["report", "a.xlsx", "--output=~/a.xlsx"],
        ["report", "iron", "-o", "a.xlsx"],
        ["fit", "iron", "--save", "a.xlsx"],
        ["fit", "iron", "--save", "other.json"],
        ["simulate", "s.json", "-o", "s.json"],
        ["simulate", "giant", "-o", "a.csv"],
    ],
)
def test_no_command_overwrites_an_input_or_another_kind_of_file(arguments, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    trials = ipd.example("iron")
    trials.save("a.xlsx"), trials.save("a.csv"), ipd.analyse(trials).save("s.json")
    (tmp_path / "other.json").write_text("{}")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit) as stopped:
        main(arguments)
    printed = capsys.readouterr()
    assert (stopped.value.code, printed.out) == (2, "")
    assert "Cannot write" in printed.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("arguments", [["fit", "--help"], ["fit", "sleep_apnea"]])
def test_output_redirected_on_windows_keeps_its_symbols(arguments):
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, env=environment, check=True)
    assert "τ²" in done.stdout.decode()


@pytest.mark.skipif(sys.platform == "win32", reason="process groups")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_simulation_leaves_nothing_behind(number, tmp_path):
    running = psutil.Popen(
        [*COMMAND, "simulate", "coverage", "--jobs", "2"], stderr=subprocess.PIPE, text=True,
        env={**os.environ, "TMPDIR": str(tmp_path), "JOBLIB_TEMP_FOLDER": str(tmp_path)}, start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip
    while len(workers := running.children(recursive=True)) < 3:
        assert running.poll() is None
        time.sleep(0.05)
    time.sleep(0.3)  # the workers are now importing, when they are least able to stop quietly
    # A terminal sends Ctrl-C to the workers too.
    os.killpg(running.pid, number) if number == signal.SIGINT else running.terminate()
    errors = running.communicate(timeout=60)[1]
    assert running.returncode == 128 + number
    assert "Traceback" not in errors
    assert "Warning" not in errors
    assert [worker for worker in psutil.wait_procs(workers, 10)[1] if worker.status() != "zombie"] == []
    assert list(tmp_path.iterdir()) == []
