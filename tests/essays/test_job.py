"""What `mlmc essays batch` shares with `mlmc batch`: kept columns, shards, back ends and Ray."""

import pickle
import shutil
from contextlib import nullcontext
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mlmc.runtime.jobs import on_ray
from mlmc.runtime.jobs.local import LocalExecutor
from mlmc.runtime.jobs.output import read_metadata
from mlmc.runtime.tally import Tally
from tests.commands import refused
from tests.essays.corpus import RAW_ESSAY
from tests.essays.running import OUT, VERSION_1, batch, batch_command, jsonl
from tests.runtime.backends.conftest import cuda, no_driver, with_driver

__all__ = ["cuda", "no_driver", "with_driver"]  # fixtures


@pytest.fixture
def source(tmp_path):
    return jsonl(tmp_path, [RAW_ESSAY, None, "I believe choirs help towns.", 7, RAW_ESSAY])


def test_kept_columns_keep_their_types_and_hide_none_of_ours(tmp_path):
    source, day = tmp_path / "essays.parquet", date(2020, 1, 2)
    columns = {"id": ["a", "b"], "text": [RAW_ESSAY, None], "Type": ["exam", "draft"]}
    pq.write_table(pa.table(columns | {"grade": [None, 3], "day": [day, day]}), source)
    plain, _ = batch(source)
    flags = [f"--keep={name}" for name in ("grade", "Type", "day", "id", "grade")]
    refused(*batch_command(source), *flags, match="a different --keep")
    rows, _ = batch(source, *flags, "--overwrite")
    kept = [{"grade": None, "input_Type": "exam"}, {"grade": 3, "input_Type": "draft"}]
    assert rows == [row | kept[row["row"]] | {"day": day} for row in plain]

    pq.write_table(pa.table(columns | {"grade": [None, 4], "day": [day, day]}), source)
    refused(*batch_command(source), *flags, match="different input")
    refused(*batch_command(source), "--keep=mark", match=r"no column 'mark' \(--keep\)")


def test_error_rows_have_the_kept_columns_too(tmp_path):
    source = tmp_path / "essays.jsonl"
    source.write_text('{"text": "", "n": 1}\n{"text": {"a": 1}, "n": 2}\n{"text\n{"text": "A"}\n')
    rows, _ = batch(source, "--keep=n")
    assert [(row["status"], row["n"]) for row in rows[:3]] == [
        ("no_components", 1),
        ("error", 2),
        ("error", None),
    ]


def test_shards_joined_are_the_whole_job(source):
    whole, _ = batch(source)
    assert read_metadata(source.with_name(OUT))["shard"] is None  # as if the key were absent
    refused(*batch_command(source), "--shard=1/2", match="different shard")
    shards = [batch(source, f"--shard={k}/6", "--overwrite")[0] for k in range(1, 7)]
    assert [row for rows in shards for row in rows] == whole


def test_ray_gets_workers_that_can_travel_and_writes_a_folder(source, monkeypatch):
    whole, _ = batch(source, "--keep=text")
    source.with_name(OUT).unlink()

    def in_this_process(address, open_worker, resources, settle):
        assert (address, resources.actors) == ("local", 1)
        return nullcontext(LocalExecutor(pickle.loads(pickle.dumps(open_worker)), 1, 1))

    monkeypatch.setattr(on_ray, "ray_executor", in_this_process)
    assert batch(source, "--keep=text", "--ray=local", "--workers=1")[0] == whole
    assert source.with_name(OUT).is_dir()


def test_cuda_finds_what_the_cpu_does_even_when_memory_is_short(source, cuda):
    expected, _ = batch(source, "--backend=cpu")
    assert not any(session.asked for session in cuda.sessions)
    assert batch(source, "--backend=cuda", "--device=1", "--overwrite")[0] == expected
    on_gpu = [session.asked[1]["device_id"] for session in cuda.sessions if session.asked]
    assert on_gpu == [1, 1, 1]

    cuda.largest_batch = 5  # the largest probe
    many = jsonl(source.parent, ["\n\n".join(["I believe choirs help towns."] * 9)])
    rows, _ = batch(many, "--backend=cuda", "--overwrite")
    assert read_metadata(many.with_name(OUT))["counts"][Tally.BATCHES_HALVED] > 0
    assert rows == batch(many, "--backend=cpu", "--overwrite")[0]


def test_a_wrong_gpu_is_refused_by_name_and_passed_over_by_auto(source, cuda):
    cuda.gain = 1.1
    refused(*batch_command(source), "--backend=cuda", match="wrong results", status=1)
    assert "wrong results" in batch(source, "--device=0")[1]
    assert read_metadata(source.with_name(OUT))["backend"] == "cpu"


def test_auto_takes_the_gpu_for_a_transformer_unless_the_job_began_on_the_cpu(source, cuda):
    model = shutil.copytree(VERSION_1, source.parent / "model")
    assert "cpu, as the model has no transformer" in batch(source, model=model)[1]
    manifest = model / "essays.json"
    manifest.write_text(manifest.read_text().replace(': "glove"', ': "frozen"'))
    batch(source, "--backend=cpu", "--overwrite", model=model)
    assert "Nothing to do" in batch(source, model=model)[1]
    assert "cuda on GPU 0" in batch(source, "--overwrite", model=model)[1]


@pytest.mark.parametrize(
    ("flags", "message", "status"),
    [
        (["--backend=tensorrt"], "Use cpu, cuda or auto", 2),
        (["--backend=gpu"], "Use cpu, cuda or auto", 2),
        (["--backend=torch"], "Use cpu, cuda or auto", 2),
        (["--backend=cpu", "--device=0"], "--device picks a GPU", 2),
        (["--backend=cuda"], "no NVIDIA driver", 1),
    ],
)
def test_a_back_end_that_cannot_run_is_refused(source, no_driver, flags, message, status):
    refused(*batch_command(source), *flags, match=message, status=status)
