"""Trains each essay system and scores it on test: the table in docs/essays.md.

    MLMC_DATA=DIR python -m benchmarks.essays OUT [ROW...]

OUT keeps the weights and the figures, so a run that is done is not run again. It also keeps the
frozen encoder's vectors, which only the first run of each level computes.
"""

import argparse
import json
import os
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import torch

from mlmc.console import logging_to_stderr
from mlmc.essays.config import EssayConfig, make_config
from mlmc.essays.conll import read_corpus
from mlmc.essays.scoring import MEASURES, scorecard
from mlmc.essays.training.data import prepare
from mlmc.essays.training.identity import training_identity
from mlmc.essays.training.learner import EssayLearner
from mlmc.essays.training.run import untrained_network
from mlmc.training.loop import fit

EPOCHS = 8
HEADER = "| Level | System | C 100% | C 50% | R 100% | R 50% |"


class Row(NamedTuple):
    level: str
    title: str
    settings: dict[str, Any]
    seeds: int = 1


_OTHERS = ("blcc", "mtl", "parser", "transition")
ROWS = {
    "no-roles": Row("paragraph", "`joint`, without roles", {"paragraph_roles": False}),
    "joint": Row("paragraph", "`joint` (the default)", {}, seeds=3),
    **{name: Row("paragraph", f"`{name}`", {"system": name}) for name in _OTHERS},
    **{f"essay-{n}": Row("essay", f"`{n}`", {"system": n}) for n in ("joint", *_OTHERS)},
}


def measured(name: str, seed: int, corpora: Path, out: Path) -> dict[str, Any]:
    folder, record = out / f"{name}-{seed}", out / f"{name}-{seed}.json"
    if not record.exists():
        row, started = ROWS[name], time.process_time()
        config = make_config(row.settings | {"level": row.level, "epochs": EPOCHS, "seed": seed})
        figures = trained_and_scored(config, corpora / f"{row.level}-level", folder)
        record.write_text(json.dumps(figures | {"cpu_seconds": time.process_time() - started}))
    return dict(json.loads(record.read_text()))


def trained_and_scored(config: EssayConfig, files: Path, folder: Path) -> dict[str, Any]:
    """As `mlmc essays train` and `evaluate`, but in torch and from cached vectors.

    Exporting and running the same encoder for every run would take a third of the time.
    """
    train, dev, test = (read_corpus(files / f"{p}.dat").documents for p in ("train", "dev", "test"))
    device = torch.device("cpu")
    data = prepare(config, train, [*dev, *test], device)
    vectors = [each.vectors for each in data.dev[len(dev) :]]
    data = replace(data, dev=data.dev[: len(dev)])

    folder.mkdir(exist_ok=True)
    identity = training_identity([config], "", train, dev)
    learner = EssayLearner(untrained_network(1, config, data), data, device, folder, identity)
    history = fit(learner, config, folder, identity)
    found = learner.pipeline().from_vectors(test, vectors)
    repairs = sum((each.counts for each in found), Counter())
    return {"dev": history, "test": scorecard(test, [each.components for each in found], repairs)}


def table_row(row: Row, runs: list[dict[str, Any]]) -> str:
    """The mean over the runs, with the lowest and the highest if there are several."""
    cells = [row.level, row.title]
    for kind, overlap in MEASURES:
        scores = [run["test"][f"{kind}_f1_{overlap}"] for run in runs]
        spread = f" ({min(scores):.1f}–{max(scores):.1f})" if len(runs) > 1 else ""
        cells.append(f"{fmean(scores):.1f}{spread}")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no row is called {unknown.pop()}; the rows are {', '.join(ROWS)}")
    if not os.environ.get("MLMC_DATA"):
        parser.error("set MLMC_DATA to the folder that holds essays/")
    corpora = Path(os.environ["MLMC_DATA"]) / "essays"
    arguments.out.mkdir(parents=True, exist_ok=True)
    os.environ["MLMC_CACHE"] = str(arguments.out / "cache")
    torch.set_num_threads(1)
    print(HEADER)
    print("|---|---" + "|--:" * len(MEASURES) + "|")
    seconds = 0.0
    for name in arguments.rows or ROWS:
        runs = [measured(name, seed, corpora, arguments.out) for seed in range(ROWS[name].seeds)]
        print(table_row(ROWS[name], runs), flush=True)
        seconds += sum(run["cpu_seconds"] for run in runs)
    print(f"\nThe runs took {seconds / 60:.0f} CPU minutes.")


if __name__ == "__main__":
    with logging_to_stderr():
        main()
