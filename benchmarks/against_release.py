"""How much faster is `mlmc batch` than at an earlier commit?

    MLMC_DATA=DIR python -m benchmarks.against_release CHECKOUT [--cases NAME...] [--reviews N]
        [--rounds N] [--paper EARLIER_BUNDLE BUNDLE]

Both run the whole command on the same two cores, in turns, since a shared machine's speed drifts.
CHECKOUT comes from `git worktree add`. Keep the machine otherwise idle.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby, islice
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.process import Cost, measure
from benchmarks.scaling import NOTES, first_forums
from mlmc.readers.archive import open_archive
from mlmc.readers.record import Record
from mlmc.runtime.cores import cpu_name

CORES = 2
CASES = ("notes", "table", "general")
LEAST_RATIO, LEAST_PAPER_RATIO, MOST_MEGABYTES = 1.5, 1.2, 1_000
HERE = Path(__file__).resolve().parents[1]

Note = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    source: Path
    least_ratio: float = LEAST_RATIO
    bundles: Sequence[Path] = ()  # the earlier commit's and this one's; or else the built-in models


def with_general_responses(notes: Iterable[Note]) -> Iterator[Note]:
    """The dump lost them, so every second answered paper gets a copy of its longest answer."""
    answered = count()
    for forum, group in groupby(notes, key=lambda note: note["forum"]):
        own = list(group)
        yield from own
        answers = [note for note in own if note["signatures"][0].endswith("/Authors")]
        if answers and next(answered) % 2 == 0:
            longest = max(answers, key=lambda note: len(json.dumps(note["content"])))
            content = longest["content"] | {"title": {"value": "General response"}}
            yield longest | {"id": f"{forum}-general", "replyto": forum, "content": content}


def write_notes(path: Path, notes: Iterable[Note]) -> Path:
    with gzip.open(path, "wt", encoding="utf-8", compresslevel=1) as file:
        file.writelines(json.dumps(note) + "\n" for note in notes)
    return path


def write_table(path: Path, records: Iterable[Record]) -> Path:
    rows = [{"id": each.id, "review": each.review, "rebuttal": each.rebuttal} for each in records]
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path


def cases_of(options: argparse.Namespace, dump: Path, folder: Path) -> list[Case]:
    notes = first_forums(dump, options.reviews or sys.maxsize)
    if options.reviews:
        dump = write_notes(folder / "notes.jsonl.gz", notes)
    archive, cases = open_archive([dump]), []
    if "notes" in options.cases:
        cases.append(Case("ICLR 2024 notes", dump))
    if "table" in options.cases:
        cases.append(Case("Their reviews as Parquet", write_table(folder / "t.parquet", archive)))
    if "general" in options.cases:
        path = write_notes(folder / "general.jsonl.gz", with_general_responses(notes))
        share = open_archive([path]).counts.with_general_response / len(archive)
        cases.append(Case(f"The notes, {share:.0%} with a general response", path))
    if options.paper:
        answered = islice((each for each in archive if each.answered), options.paper_reviews)
        path = write_table(folder / "paper.parquet", answered)
        bundles = [bundle.resolve() for bundle in options.paper]
        cases.append(Case("`paper` preset, int8", path, LEAST_PAPER_RATIO, bundles))
    return cases


def prepare(checkout: Path, folder: Path) -> None:
    """Make sure that its own code runs, and not an installed mlmc."""
    code = "import mlmc.runtime; print(mlmc.runtime.__file__)"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=checkout, text=True).strip()
    if not Path(found).resolve().is_relative_to(checkout):
        sys.exit(f"{checkout} is not a checkout of mlmc: Python finds {found} there.")
    # One untimed review leaves the code compiled and the model in the system's cache.
    one = write_table(folder / "one.parquet", [Record(review="Why?", rebuttal="Because.")])
    measure(batch_command(one, folder / "out.parquet"), checkout)


def batch_command(source: Path, out: Path, bundle: Path | None = None) -> list[str]:
    # With --strict, a review that fails cannot pass for a quick one.
    flags = ["--backend", "cpu", "--workers", CORES, "--strict", "--out", out, "--overwrite"]
    flags += ["--model", bundle] if bundle else []
    return [sys.executable, "-m", "mlmc", "batch", *map(str, [source, *flags])]


def compare(case: Case, checkouts: Sequence[Path], rounds: int, out: Path) -> bool:
    """Print the case's row, and say whether it meets its targets."""
    costs: tuple[list[Cost], list[Cost]] = [], []
    reviews = set()
    for number in range(rounds):
        for side in (1, 0) if number % 2 else (0, 1):
            command = batch_command(case.source, out, case.bundles[side] if case.bundles else None)
            costs[side].append(measure(command, checkouts[side]))
            reviews.add(len(pq.read_table(out, columns=["row"])["row"].unique()))
    ratios = [before.seconds / now.seconds for before, now in zip(*costs, strict=True)]
    seconds = [median(cost.seconds for cost in own) for own in costs]
    megabytes = [max(cost.megabytes for cost in own) for own in costs]
    met = median(ratios) >= case.least_ratio and megabytes[1] < MOST_MEGABYTES
    cells = [
        case.name,
        " or ".join(f"{each:,}" for each in sorted(reviews)),
        *(f"{each:.1f} s" for each in seconds),
        f"**{median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})",
        *(f"{each:,.0f} MB" for each in megabytes),
        f"{case.least_ratio}: {'met' if met else 'not met'}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="the folder of the earlier commit")
    parser.add_argument("--cases", nargs="*", choices=CASES, default=CASES)
    parser.add_argument("--reviews", type=int, help="take whole papers up to about this many")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each commit on each case")
    parser.add_argument(
        "--paper",
        nargs=2,
        type=Path,
        metavar=("EARLIER_BUNDLE", "BUNDLE"),
        help="add a case: the `paper` preset in int8, as each commit exports it",
    )
    parser.add_argument("--paper-reviews", type=int, default=32)
    options = parser.parse_args()
    dump = Path(os.environ.get("MLMC_DATA", ""), NOTES).resolve()
    if not dump.is_file():
        parser.error(f"set MLMC_DATA to a folder that holds {NOTES}")
    if not options.checkout.is_dir():
        parser.error(f"{options.checkout} is not a folder")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if hasattr(process := psutil.Process(), "cpu_affinity"):  # macOS has none
        process.cpu_affinity(process.cpu_affinity()[:CORES])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    checkouts = [options.checkout.resolve(), HERE]
    print(
        f"{CORES} workers on {cpu_name()}. Medians of {options.rounds}, with the ratio's range.\n"
    )
    print("| Input | Reviews | Before | Now | Times as fast | Peak before | Peak now | Target |")
    print("|---|--:|--:|--:|--:|--:|--:|---|", flush=True)
    with tempfile.TemporaryDirectory() as name:
        for checkout in checkouts:
            prepare(checkout, Path(name))
        cases, out = cases_of(options, dump, Path(name)), Path(name, "out.parquet")
        missed = sum(not compare(case, checkouts, options.rounds, out) for case in cases)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
