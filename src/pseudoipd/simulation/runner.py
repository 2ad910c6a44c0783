"""Run scenarios in batches through joblib, keeping each batch as it finishes."""

import hashlib
import os
import signal
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from pseudoipd.arrays import Array
from pseudoipd.errors import SettingsError
from pseudoipd.files import replacing
from pseudoipd.review import Analysis, analyse
from pseudoipd.settings import Settings
from pseudoipd.simulation.designs import DESIGNS
from pseudoipd.simulation.likeness import like
from pseudoipd.simulation.methods import MethodChoice, Outcomes, chosen_methods, fit_all
from pseudoipd.simulation.results import Simulation
from pseudoipd.simulation.scenarios import Scenario
from pseudoipd.trials import Trials

_BATCH = 250

Design = str | Scenario | Iterable[Scenario] | Analysis | Trials


@dataclass(frozen=True)
class _Batch:
    """The first `count` reviews of a scenario's batch number `index`, and the methods to fit to them."""

    scenario: Scenario
    methods: tuple[Settings, ...]
    seed: int
    index: int
    count: int

    def _digest(self, *more: object) -> bytes:
        # The stream belongs to the scenario's numbers, not to its name or its place in a list.
        parts = self.scenario.model_dump_json(exclude={"name"}), self.seed, self.index, *more
        return hashlib.sha256(repr(parts).encode()).digest()

    @property
    def filename(self) -> str:
        methods = [settings.model_dump_json() for settings in self.methods]
        return f"{self._digest(self.count, methods, version('pseudoipd')).hex()[:32]}.npy"

    def run(self) -> Array:
        """Shape (methods, the fields of Outcomes, count)."""
        rng = np.random.default_rng(int.from_bytes(self._digest()))
        return np.array(fit_all(self.scenario.draw(rng, _BATCH), self.count, self.scenario, self.methods))


def _numbered(position: int, batch: _Batch) -> tuple[int, Array]:
    return position, batch.run()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers started now stay deaf, and are stopped by this process; otherwise each prints a traceback."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


def _run(batches: list[_Batch], jobs: int | None, folder: Path | None, progress: bool) -> list[Array]:
    done: dict[int, Array] = {}
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / batch.filename for batch in batches]
        done = {position: np.load(path) for position, path in enumerate(paths) if path.exists()}
    pending = [delayed(_numbered)(*item) for item in enumerate(batches) if item[0] not in done]
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), disable=not progress) as bar:
        total, completed = (
            sum(batch.count for batch in batches),
            sum(part.shape[-1] for part in done.values()),
        )
        task = bar.add_task("Simulated reviews", total=total, completed=completed)
        with _deaf_to_ctrl_c():
            finishing = Parallel(n_jobs=jobs, batch_size=1, return_as="generator_unordered")(pending)
        for position, found in finishing:
            done[position] = found
            if folder:
                with replacing(paths[position]) as scratch:
                    np.save(scratch, found)
            bar.advance(task, batches[position].count)
    return [done[position] for position in range(len(batches))]


def _titled(design: str | Scenario | Iterable[Scenario]) -> dict[str, Scenario]:
    if isinstance(design, str) and design in DESIGNS:
        design = DESIGNS[design]()
    several = isinstance(design, Iterable) and not isinstance(design, Scenario)
    scenarios: list[Any] = list(design) if several else [design]
    if not scenarios or not all(isinstance(scenario, Scenario) for scenario in scenarios):
        raise SettingsError(
            f"The design must be one of {', '.join(DESIGNS)}; one or more scenarios; or Trials or an Analysis."
        )
    if len({type(scenario) for scenario in scenarios}) > 1:
        raise SettingsError("Binary and continuous scenarios need different methods, so run them separately.")
    seen: Counter[str] = Counter()
    titled = {}
    for scenario in scenarios:
        seen[title := scenario.title] += 1
        titled[title if seen[title] == 1 else f"{title} #{seen[title]}"] = scenario
    return titled


def _whole(name: str, value: object, lowest: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < lowest:
        raise SettingsError(f"{name} must be a whole number, {lowest} or more; got {value!r}.")
    return int(value)


def simulate(
    design: Design = "coverage",
    *,
    replicates: int = 1000,
    methods: MethodChoice = None,
    seed: int = 1,
    level: float | None = None,
    jobs: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Simulation:
    """Draw reviews whose truth is known, fit each method to them, and measure how it behaves.

    `design` is a name in `DESIGNS`, one or more scenarios, or your own Trials or Analysis. `methods` lists
    names from `BINARY_METHODS` or `CONTINUOUS_METHODS`, or maps names of your own to `Settings` keywords.
    `jobs` is joblib's `n_jobs`; the results depend on `seed` alone. Finished batches are kept in the folder
    `checkpoint`, and the same call then resumes from them.
    """
    replicates, seed = _whole("replicates", replicates, 2), _whole("seed", seed, 0)
    if jobs is not None and jobs != -1:
        jobs = _whole("jobs, unless it is -1 for every core,", jobs, 1)
    own: Mapping[str, Settings] = {}
    notes: tuple[str, ...] = ()
    if isinstance(design, Trials | Analysis):
        analysis = analyse(design) if isinstance(design, Trials) else design
        design, own, notes = like(analysis)
        level = analysis.settings.level if level is None else level
    scenarios = _titled(design)
    chosen = chosen_methods(methods, list(scenarios.values()), own, level)

    starts = range(0, replicates, _BATCH)
    batches = [
        _Batch(scenario, tuple(chosen.values()), seed, index, min(_BATCH, replicates - start))
        for scenario in scenarios.values()
        for index, start in enumerate(starts)
    ]
    parts = iter(_run(batches, jobs, Path(checkpoint).expanduser() if checkpoint else None, progress))
    outcomes: dict[tuple[str, str], Outcomes] = {}
    for title in scenarios:
        joined = np.concatenate([next(parts) for _ in starts], axis=-1)
        outcomes |= {(title, name): Outcomes(*found) for name, found in zip(chosen, joined, strict=True)}
    return Simulation(scenarios, chosen, outcomes, seed, notes)
