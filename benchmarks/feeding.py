"""Do more host workers speed up a GPU job, and are its batches full? The device is simulated.

    MLMC_DATA=DIR python -m benchmarks.feeding [--reviews N] [--delay MS] [--repeats N]

Runs whole jobs on real reviews, through the processes and the batching of a GPU job. In place of
the GPU, each call sleeps for a fixed delay. It returns what the CPU once gave for a table of that
size, so that decoding costs what it really does. No figure here is a GPU's.
"""

import argparse
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from benchmarks.scaling import NOTES
from mlmc.model.batching import Shape
from mlmc.model.bundle import AXES, ENCODER, TABLE, Bundle
from mlmc.model.inputs import Arrays
from mlmc.model.manifest import model_folder
from mlmc.readers.archive import Archive, open_archive
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.backends.gpu import GpuBackend
from mlmc.runtime.backends.onnx_runtime import OnnxBackend
from mlmc.runtime.batch import PairsWorker
from mlmc.runtime.execution import Workers, choose_executor
from mlmc.runtime.extraction import extract
from mlmc.runtime.findings_table import FindingColumns
from mlmc.runtime.jobs.runner import Job, run_job
from mlmc.runtime.jobs.work import tasks_of
from mlmc.runtime.options import RunOptions
from mlmc.runtime.pipeline import Pipeline
from mlmc.runtime.tally import Tally

LEAST_SPEED_UP, LEAST_BATCH = 1.5, 20

# The encoder's outputs for some sentences, and a table's outputs for each size.
Recording = tuple[Arrays, dict[Shape, Arrays]]


class Recorder(OnnxBackend):
    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle.graphs, threads=1)
        self.budget = replace(self.budget, cells=0)
        self.sentences: Arrays = {}
        self.tables: dict[Shape, Arrays] = {}

    def run(self, graph: str, inputs: Arrays) -> Arrays:
        if graph == ENCODER:
            self.sentences = super().run(graph, inputs)
            return self.sentences
        (shape,) = _shapes(inputs)
        if shape not in self.tables:
            self.tables[shape] = super().run(graph, inputs)
        return self.tables[shape]


class SimulatedGpu(GpuBackend):
    name = "simulated"

    def __init__(self, bundle: Bundle, recording: Recording, delay: float) -> None:
        super().__init__(bundle, threads=1)
        (self._sentences, self._tables), self._delay = recording, delay

    def _run(self, graph: str, inputs: Arrays) -> Arrays:
        time.sleep(self._delay)
        if graph == ENCODER:
            picks = inputs["token_ids"][:, 0]
            return {name: a.take(picks, axis=0, mode="wrap") for name, a in self._sentences.items()}
        assert graph == TABLE
        tables = [self._tables[shape] for shape in _shapes(inputs)]
        batch, rows = inputs["review_states"].shape[:2]
        sizes = {"batch": batch, "rows": rows, "columns": inputs["rebuttal_states"].shape[1]}
        outputs = {}
        for name, array in tables[0].items():
            shape = (*(sizes[axis] for axis in AXES[name]), *array.shape[len(AXES[name]) :])
            outputs[name] = np.zeros(shape, array.dtype)
            for target, table in zip(outputs[name], tables, strict=True):
                target[tuple(map(slice, table[name].shape[1:]))] = table[name][0]
        return outputs


def _shapes(inputs: Arrays) -> Iterable[Shape]:
    return zip(inputs["review_lengths"].tolist(), inputs["rebuttal_lengths"].tolist(), strict=True)


def open_worker(
    columns: FindingColumns, file: Path, delay: float, options: RunOptions, backend: Backend | None
) -> PairsWorker:
    if backend is None:
        bundle = Bundle.open(model_folder(options.model))
        backend = SimulatedGpu(bundle, pickle.loads(file.read_bytes()), delay)
    return PairsWorker(columns, options, backend)


def record(archive: Archive, file: Path) -> None:
    recorder = Recorder(Bundle.open(model_folder(None)))
    pipeline, records = Pipeline.open(RunOptions(), recorder), iter(archive)
    with threadpool_limits(1):
        while chunk := list(islice(records, 64)):
            extract(pipeline, chunk)
    file.write_bytes(pickle.dumps((recorder.sentences, recorder.tables)))


def run(archive: Archive, recording: Path, delay: float, cores: int) -> tuple[float, ...]:
    """The job's wall time, the CPU time of all its processes, and its mean batch of tables."""
    columns = FindingColumns.of(archive.shape)
    started, used = time.perf_counter(), sum(os.times()[:4])
    job = Job(
        out=recording.with_name("pairs.parquet"),
        label="reviews",
        rows=range(len(archive)),
        read=partial(tasks_of, archive),
        schema=columns.schema,
        description={},
        overwrite=True,
    )
    workers = Workers(partial(open_worker, columns, recording, delay), RunOptions(backend="cuda"))
    with choose_executor(workers, len(archive), cores, ray=None, resumes=None) as executor:
        counts = run_job(job, executor).counts
    assert not counts["error"]
    batch = counts[Tally.TABLES_ON_GPU] / counts[Tally.TABLE_BATCHES]
    return time.perf_counter() - started, sum(os.times()[:4]) - used, batch


def _rows(source: Path, count: int) -> Iterator[dict[str, object]]:
    for each in islice(cycle(open_archive([source])), count):
        yield {"review": each.review, "rebuttal": each.rebuttal}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--reviews", type=int, default=2_000, help="at least 200")
    parser.add_argument("--delay", type=float, default=5, help="of each call, in milliseconds")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    source = Path(os.environ.get("MLMC_DATA", ""), NOTES)
    if not source.is_file():
        parser.error(f"set MLMC_DATA to a folder that holds {NOTES}")
    if options.reviews < 200:
        parser.error("a job of fewer than 200 reviews runs in one process")
    with tempfile.TemporaryDirectory() as folder:
        table, recording = Path(folder, "reviews.parquet"), Path(folder, "recording")
        pq.write_table(pa.Table.from_pylist(list(_rows(source, options.reviews))), table)
        archive = open_archive([table])
        record(archive, recording)
        # The two take turns, so that a busy moment costs both.
        turns = [
            [run(archive, recording, options.delay / 1000, cores) for cores in (1, 2)]
            for _ in range(options.repeats)
        ]
    medians = np.median(turns, axis=0)
    batches = medians[:, -1]
    print(f"Simulated device, {options.delay:g} ms a call, {options.reviews:,} reviews\n")
    print("| Host workers | Wall time | CPU time | Mean table batch |\n|--:|--:|--:|--:|")
    for cores, (seconds, cpu_seconds, batch) in enumerate(medians, 1):
        print(f"| {cores} | {seconds:.1f} s | {cpu_seconds:.1f} s | {batch:.1f} |")
    speed_up = median(alone[0] / pair[0] for alone, pair in turns)
    print(f"\nTwo workers give {speed_up:.2f} times one (target: {LEAST_SPEED_UP}).")
    print(f"The smaller mean batch is {min(batches):.1f} (target: {LEAST_BATCH}).")
    return 0 if speed_up >= LEAST_SPEED_UP and min(batches) >= LEAST_BATCH else 1


if __name__ == "__main__":
    sys.exit(main())
