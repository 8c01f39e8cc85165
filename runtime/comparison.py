"""`mlmc doctor --benchmark`: the same job on each back end, timed and compared with the CPU's.

Each job is a whole `mlmc batch` in a process of its own. So its time includes all that a user
waits for, and a back end that crashes costs only its own row.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mlmc.errors import MlmcError
from mlmc.model.bundle import Bundle
from mlmc.model.manifest import model_folder
from mlmc.runtime.backends.nvidia import find_gpu, has_driver
from mlmc.runtime.backends.speeds import Speed, remember
from mlmc.runtime.invented_reviews import invented_reviews
from mlmc.runtime.jobs.local import ROWS_A_PROCESS, process_count
from mlmc.runtime.jobs.output import read_metadata
from mlmc.runtime.options import GPU_BACKENDS, BackendName
from mlmc.runtime.tally import Tally

# Rounding tips the odd close decision, so a few findings may differ.
_LEAST_AGREEMENT = {"fp32": 0.99, "fp16": 0.95, "int8": 0.0}
_FINDING = ("row", "status", "review_start", "review_end", "rebuttal_start", "rebuttal_end")
# torch on the CPU has one process and is never chosen, so it gets a short job.
_REVIEWS_FOR_TORCH_ON_CPU = 100
# These limits only end a job that hangs. The first job may have to build engines.
_SECONDS_FOR_FIRST_JOB, _SPARE_SECONDS, _TIMES_THE_CPU = 1_800, 120, 20

Findings = dict[tuple[object, ...], float | None]  # each with its score


class JobFailed(MlmcError):
    """A back end did not finish its job."""


@dataclass(frozen=True, slots=True)
class Timing:
    reviews: int
    seconds: float
    speed: Speed
    mean_batch: float | None  # of tables, if the job fed a GPU
    findings: Findings


@dataclass(frozen=True, slots=True)
class Agreement:
    share: float  # of the findings that either gives, those that both give
    score_difference: float  # the largest among those
    is_enough: bool


@dataclass(frozen=True, slots=True)
class Trial:
    backend: BackendName
    device: int | None  # None on the CPU
    timing: Timing | None = None
    agreement: Agreement | None = None
    fault: str = ""


class Comparison:
    def __init__(
        self, model: Path | None, device: int | None, workers: int, reviews: int | None
    ) -> None:
        self._model, self._device = model, device or 0
        self._bundle = Bundle.open(model_folder(model))
        # A transformer is so slow that it gets only enough to start every worker.
        each = ROWS_A_PROCESS * (5 if self._bundle.config.token_vectors == "static" else 1)
        self.reviews = reviews or each * max(2, workers)
        self.workers = process_count(workers, self.reviews)

    def trials(self) -> Iterator[Trial]:
        """The CPU comes first. If it fails, there is nothing to compare with, and this raises."""
        with tempfile.TemporaryDirectory(prefix="mlmc-benchmark-") as name:
            folder = Path(name)
            cpu = self._time(folder, BackendName.cpu, None, self.reviews, None)
            yield Trial(BackendName.cpu, None, cpu)
            gpu_trials = (*reversed(GPU_BACKENDS), BackendName.torch) if has_driver() else ()
            torch_ran = False
            for backend in gpu_trials:
                yield (trial := self._trial(folder, backend, self._device, self.reviews, cpu))
                torch_ran = backend is BackendName.torch and trial.timing is not None
            if not torch_ran:
                reviews = min(self.reviews, _REVIEWS_FOR_TORCH_ON_CPU)
                yield self._trial(folder, BackendName.torch, None, reviews, cpu)

    def remember(self, trials: Sequence[Trial]) -> dict[str, Speed]:
        """Keep the speeds of the back ends that `auto` may take, and return them."""
        speeds = {
            str(each.backend): each.timing.speed
            for each in trials
            if each.timing
            and each.backend is not BackendName.torch
            and (each.agreement is None or each.agreement.is_enough)
        }
        # A GPU's start does all that the CPU's does, so only noise can make it seem quicker.
        least = speeds[BackendName.cpu].start
        speeds = {name: replace(s, start=max(s.start, least)) for name, s in speeds.items()}
        if any(each.timing and each.backend in GPU_BACKENDS for each in trials):
            remember(self._bundle.hash, str(find_gpu(self._device)), speeds)
        return speeds

    def _trial(
        self, folder: Path, backend: BackendName, device: int | None, reviews: int, cpu: Timing
    ) -> Trial:
        try:
            limit = _SPARE_SECONDS + _TIMES_THE_CPU * cpu.seconds
            timing = self._time(folder, backend, device, reviews, limit)
        except JobFailed as error:
            return Trial(backend, device, fault=str(error))
        expected = {key: score for key, score in cpu.findings.items() if key[0] in range(reviews)}
        least = _LEAST_AGREEMENT[self._bundle.precision]
        return Trial(backend, device, timing, agreement(expected, timing.findings, least))

    def _time(
        self,
        folder: Path,
        backend: BackendName,
        device: int | None,
        reviews: int,
        limit: float | None,
    ) -> Timing:
        out = folder / "pairs.parquet"
        flags = [f"--out={out}", "--overwrite", f"--backend={backend}", f"--workers={self.workers}"]
        flags += [] if device is None else [f"--device={device}"]
        flags += [] if self._model is None else [f"--model={self._model}"]
        one, many = (_input(folder, count) for count in (1, reviews))
        # The first job reads the libraries from the disk, which later jobs need not.
        run_batch([str(one), *flags], _SECONDS_FOR_FIRST_JOB)
        start = run_batch([str(one), *flags], _SECONDS_FOR_FIRST_JOB)
        seconds = run_batch([str(many), *flags], limit)
        # In a very short job, noise could leave no time for the reviews.
        speed = Speed(start, reviews / max(seconds - start, seconds / 10), self.workers)
        counts = (read_metadata(out) or {}).get("counts", {})
        batches = counts.get(Tally.TABLE_BATCHES)
        mean_batch = counts[Tally.TABLES_ON_GPU] / batches if batches else None
        return Timing(reviews, seconds, speed, mean_batch, findings_in(out))


def run_batch(arguments: Sequence[str], limit: float | None) -> float:
    """The seconds that `mlmc batch` takes with these arguments."""
    command, started = [sys.executable, "-m", "mlmc", "batch", *arguments], time.perf_counter()
    try:
        job = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=limit, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise JobFailed(f"The job was stopped after {limit:,.0f} s.") from error
    if job.returncode:
        last_line = job.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise JobFailed(f"{last_line.removeprefix('Error: ')} (exit status {job.returncode})")
    return time.perf_counter() - started


def agreement(expected: Findings, actual: Findings, least: float) -> Agreement:
    shared = expected.keys() & actual.keys()
    share = len(shared) / len(expected.keys() | actual.keys())
    differences = [abs((expected[key] or 0) - (actual[key] or 0)) for key in shared]
    return Agreement(share, max(differences, default=0), share >= least)


def _input(folder: Path, reviews: int) -> Path:
    file = folder / f"{reviews}-reviews.parquet"
    if not file.exists():
        schema = pa.schema({"review": pa.string(), "rebuttal": pa.string()})
        pq.write_table(pa.Table.from_pylist(list(invented_reviews(reviews)), schema), file)
    return file


def findings_in(out: Path) -> Findings:
    with pq.ParquetFile(out) as file:
        rows = file.read([*_FINDING, "score"]).to_pylist()
    return {tuple(row[name] for name in _FINDING): row["score"] for row in rows}
