"""How fast is `mlmc batch`, as a ratio to eager BERT-base on the same machine?

    MLMC_DATA=DIR python -m benchmarks.speed [--out DIR] [--sample N] [--parts NAME...]

Every figure of mlmc is for the whole command, from raw text. Keep the machine otherwise idle.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import stages
from benchmarks.baseline import EagerBert, matrix_multiply_rate
from benchmarks.process import Cost, measure, seconds_of
from benchmarks.scaling import NOTES
from mlmc.model.analysis import Exchange
from mlmc.model.config import PRESETS
from mlmc.readers.rr import read_rr
from mlmc.runtime.backends.nvidia import has_driver
from mlmc.runtime.cores import usable_cores

RR_FILES = ("rr/train-v1.txt", "rr/dev.txt", "rr/test.txt")
MLMC = [sys.executable, "-m", "mlmc"]
GPU_BACKENDS = {
    "torch on CUDA": ["--backend", "torch", "--device", "0"],
    "CUDA": ["--backend", "cuda"],
    "TensorRT": ["--backend", "tensorrt"],
}
CPU = ["--backend", "cpu"]
LIMIT_SHAPES = [(250, 250), (500, 500), (1_000, 125), (2_000, 125), (125, 2_000)]
REPEATS = 3


class Benchmark:
    def __init__(self, data: Path, folder: Path, sample_size: int) -> None:
        self.data, self.folder, self.cores = data, folder, usable_cores()
        folder.mkdir(parents=True, exist_ok=True)
        self.reviews = [review for name in RR_FILES for review in read_rr(data / name)]
        self.texts = [(each.review.text, each.rebuttal.text) for each in self.reviews]
        self.archive = self._table("all", self.texts)
        self.bert = EagerBert(PRESETS["paper"].encoder, self.cores)
        self.tokens = self.bert.padded_tokens(self.reviews)
        # The middle review of each of `sample_size` equal bands of size.
        middles = (np.arange(sample_size) + 0.5) * len(self.reviews) / sample_size
        self.sample = np.argsort(self.tokens, kind="stable")[middles.astype(int)].tolist()

    @cached_property
    def baseline_seconds(self) -> float:
        return self.bert.seconds([self.reviews[index] for index in self.sample])

    @cached_property
    def core_rate(self) -> float:
        return matrix_multiply_rate()

    def built_in(self) -> None:
        """The baseline's time grows with padded tokens, so the sample's is scaled by them."""
        count = len(self.reviews)
        baseline = self.baseline_seconds * self.tokens.sum() / self.tokens[self.sample].sum()
        _heading(f"Built-in model, {count:,} reviews, {self.cores} cores", count, baseline)
        fp16 = self._export("default-fp16", "--bundle", "default", "--precision", "fp16")
        _row("torch", count, baseline, self._batch(self.archive, "--backend", "torch"))
        _row("ONNX fp32", count, baseline, self._median(self.archive, *CPU))
        _row("ONNX fp16", count, baseline, self._batch(self.archive, *CPU, "--model", fp16))
        self._gpu_rows(self.archive, "default", count, baseline)
        self._profile(None, None, self.texts, self.texts[::20])

    def paper(self) -> None:
        texts = [self.texts[index] for index in self.sample]
        table, checkpoint = self._table("sample", texts), self._paper_checkpoint()
        count, baseline = len(texts), self.baseline_seconds
        bundles = {
            name: self._export(f"paper-{name}", "--ckpt", checkpoint, "--precision", name)
            for name in ("fp32", "fp16", "int8")
        }
        _heading(f"`paper` preset, {count} reviews, {self.cores} cores", count, baseline)
        _row(
            "torch",
            count,
            baseline,
            self._batch(table, "--backend", "torch", "--model", checkpoint),
        )
        for name, bundle in bundles.items():
            _row(f"ONNX {name}", count, baseline, self._batch(table, *CPU, "--model", bundle))
        self._gpu_rows(table, checkpoint, count, baseline, bundles["fp16"])
        self._profile(bundles["int8"], checkpoint, texts[::4], texts[::4])

    def parallel(self) -> None:
        """Taken in turns, since a shared machine's speed drifts."""

        def seconds(workers: int, out: str = "pairs") -> float:
            return seconds_of(self._command(self.archive, [*CPU, "--workers", workers], out))

        rounds = []
        with ThreadPoolExecutor() as pool:
            for _ in range(REPEATS):
                one = seconds(1)
                rounds.append(
                    (one / seconds(2), sum(one / t for t in pool.map(seconds, (1, 1), "ab")))
                )
        workers, apart = map(median, zip(*rounds, strict=True))
        print(f"\nTwo workers: {workers:.2f} times one. Two separate jobs: {apart:.2f} times one.")

    def memory(self) -> None:
        cost = self._batch(self.data / NOTES, *CPU)
        print("\n| Input | Time | Peak memory |\n|---|--:|--:|")
        print(f"| ICLR 2024 notes | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB |")
        sentences = [each for review in self.reviews for each in review.review.sentences if each]
        for shape in LIMIT_SHAPES:
            sides = [list(islice(cycle(sentences), n, 2 * n)) for n in shape]
            cost = self._batch(self._table("limit", [sides]), *CPU, "--presplit", "--strict")
            size = f"{shape[0]:,}×{shape[1]:,}"
            print(f"| One review, {size} | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB |")

    def start(self) -> None:
        one = self._table("one", [self.texts[self.sample[len(self.sample) // 2]]])
        libraries = [sys.executable, "-c", "import numpy, pyarrow, onnxruntime, tokenizers"]
        imports, review, help = (
            median(seconds_of(command) for _ in range(5))
            for command in (libraries, self._command(one, CPU, "pairs"), [*MLMC, "--help"])
        )
        print(
            f"\nOne review: {review:.2f} s. Importing NumPy, pyarrow, ONNX Runtime and tokenizers: "
            f"{imports:.2f} s, which allows {1.5 * imports + 0.5:.2f} s. `--help`: {help:.2f} s."
        )

    def _profile(
        self, bundle: Path | None, checkpoint: Path | None, texts: Sequence, counted: Sequence
    ) -> None:
        found = stages.profile(bundle, [Exchange(*each) for each in texts])
        seconds = sum(found.seconds.values())
        operations = stages.operations(checkpoint, [Exchange(*each) for each in counted])
        rate = operations / len(counted) * len(texts) / seconds
        shares = ", ".join(f"{name} {own / seconds:.0%}" for name, own in found.seconds.items())
        print(
            f"\nOne core, {bundle.name if bundle else 'fp32'}, {1e3 * seconds / len(texts):.1f} ms "
            f"a review: {shares}.\nPadding: {found.token_padding:.0%} of tokens, "
            f"{found.cell_padding:.0%} of the skewed table.\nMatrix products: {rate / 1e9:.0f} "
            f"billion operations a second, {rate / self.core_rate:.2f} times the core's fp32 rate "
            f"({self.core_rate / 1e9:.0f} billion)."
        )

    def _gpu_rows(
        self, table: Path, checkpoint: object, count: int, baseline: float, bundle: object = None
    ) -> None:
        for name, flags in GPU_BACKENDS.items() if has_driver() else ():
            model = ["--model", checkpoint if "torch" in flags else bundle or checkpoint]
            try:
                self._batch(table, *flags, *model)  # builds engines and fills caches
                _row(name, count, baseline, self._batch(table, *flags, *model))
            except subprocess.SubprocessError as error:
                print(f"| {name}: {str(error).strip().splitlines()[-1]} | | | |")

    def _paper_checkpoint(self) -> Path:
        """Speed does not depend on the weights, so four reviews train it."""
        few, out = self.folder / "few.txt", self.folder / "paper"
        blocks = (self.data / RR_FILES[1]).read_text(encoding="utf-8").split("\n\n")
        few.write_text("\n\n".join(blocks[:4]) + "\n", encoding="utf-8")
        flags = ["--train", few, "--dev", few, "--out", out, "--preset", "paper", "--epochs", 1]
        measure([*MLMC, "train", *map(str, flags)])
        return out

    def _export(self, name: str, *flags: object) -> Path:
        if not (self.folder / name).is_dir():
            measure([*MLMC, "export", "--out", str(self.folder / name), *map(str, flags)])
        return self.folder / name

    def _table(self, name: str, texts: Sequence[Sequence]) -> Path:
        rows = [{"review": review, "rebuttal": rebuttal} for review, rebuttal in texts]
        pq.write_table(pa.Table.from_pylist(rows), path := self.folder / f"{name}.parquet")
        return path

    def _command(self, source: Path, flags: Sequence[object], out: str) -> list[str]:
        arguments = [source, "--out", self.folder / f"{out}.out.parquet", "--overwrite", *flags]
        return [*MLMC, "batch", *map(str, arguments)]

    def _batch(self, source: Path, *flags: object, out: str = "pairs") -> Cost:
        return measure(self._command(source, flags, out))

    def _median(self, source: Path, *flags: object) -> Cost:
        costs = [self._batch(source, *flags) for _ in range(REPEATS)]
        return sorted(costs, key=lambda cost: cost.seconds)[REPEATS // 2]


def _heading(title: str, count: int, baseline: float) -> None:
    print(f"\n{title}\n\n| Path | Reviews a second | Times the baseline | Peak memory |")
    print(f"|---|--:|--:|--:|\n| Baseline | {count / baseline:.3g} | 1 | |", flush=True)


def _row(name: str, count: int, baseline: float, cost: Cost) -> None:
    speed, ratio = count / cost.seconds, baseline / cost.seconds
    print(f"| {name} | {speed:.3g} | {ratio:,.1f} | {cost.megabytes:,.0f} MB |", flush=True)


def main() -> None:
    parts = ["built_in", "paper", "parallel", "memory", "start"]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "--out", type=Path, default=Path("runs/speed"), help="for models and inputs"
    )
    parser.add_argument("--sample", type=int, default=32, help="reviews that go through BERT")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    data = Path(os.environ.get("MLMC_DATA", ""))
    if missing := [name for name in (*RR_FILES, NOTES) if not (data / name).is_file()]:
        parser.error(f"set MLMC_DATA to a folder that holds {missing[0]}")
    benchmark = Benchmark(data, options.out, options.sample)
    for part in options.parts:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
