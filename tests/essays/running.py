"""What the tests of the essay commands share."""

import json
from pathlib import Path

import pyarrow.parquet as pq

from tests.commands import mlmc

# `joint`, trained on `dat_text` with the settings in `TINY`. Later versions must still open it.
VERSION_1 = Path(__file__).with_name("model-v1")
OUT = "arguments.parquet"


def evaluate(*arguments):
    return json.loads(mlmc("essays", "evaluate", *arguments, "--json").stdout)


def batch_command(source, model=VERSION_1):
    return "essays", "batch", source, "--model", model, "--out", source.with_name(OUT)


def batch(source, *flags, model=VERSION_1):
    log = mlmc(*batch_command(source, model), *flags).stderr
    return pq.read_table(source.with_name(OUT)).to_pylist(), log


def jsonl(folder, texts):
    rows = (json.dumps({"id": 10 + row, "text": text}) for row, text in enumerate(texts))
    (folder / "essays.jsonl").write_text("\n".join(rows))
    return folder / "essays.jsonl"
