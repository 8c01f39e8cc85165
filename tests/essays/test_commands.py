"""`mlmc essays batch` and `evaluate`, with a model in the first format."""

import json
import shutil
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mlmc.essays.job import EssayWorker
from mlmc.essays.pipeline import EssayPipeline
from mlmc.model.manifest import BUILT_IN_MODEL, RESUME_FILE
from tests.commands import mlmc, refused
from tests.essays.corpus import RAW_ESSAY, conll, dat_text
from tests.essays.running import VERSION_1, batch, batch_command, jsonl

# Type, text, target and stance.
EXPECTED = [
    ("MajorClaim", "gardens help towns", None, None),
    ("Claim", "choirs unite workers", 0, "For"),
    ("Premise", "markets teach young children", 1, "Support"),
    ("Premise", "bicycles change towns", 1, "Attack"),
    ("Premise", "libraries help\nworkers", 5, "Support"),
    ("Claim", "gardens teach many old families", 0, "Against"),
]


@pytest.mark.parametrize("name", ["essays.parquet", "essays.csv"])
def test_a_row_for_each_component_with_exact_offsets(tmp_path, name):
    text = "  " + RAW_ESSAY.replace("On gardens", "On 🌱")
    if name.endswith("csv"):
        (tmp_path / name).write_bytes(f'Essay ID,Text\na,"{text}"\n'.encode())
    else:
        pq.write_table(pa.table({"id": ["a"], "text": [text]}), tmp_path / name)
    rows, log = batch(tmp_path / name)
    assert [(row["type"], row["text"], row["target"], row["stance"]) for row in rows] == EXPECTED
    for place, row in enumerate(rows):
        assert text[row["start"] : row["end"]] == row["text"]
        assert (row["row"], row["id"], row["component"]) == (0, "a", place)
    assert " ".join(rows[0]) == "row id status component type text start end target stance message"
    assert "1 essay in" in log


def test_bad_rows_cost_no_other(tmp_path):
    texts = [None, 7, "a " * 50_001, " \n", "\ud800\x00", RAW_ESSAY]
    rows, _ = batch(jsonl(tmp_path, texts))
    assert [row["status"] for row in rows[:4]] == ["no_components", *["error"] * 2, "no_components"]
    assert "type int" in rows[1]["message"] and "50,000" in rows[2]["message"]
    assert next(row for row in rows if row["id"] == "14")["status"] != "error"
    assert [row["text"] for row in rows if row["row"] == 5] == [each[1] for each in EXPECTED]
    refused(*batch_command(tmp_path / "essays.jsonl"), "--strict", match="--strict", status=1)


def test_a_fault_in_the_model_costs_one_row(tmp_path, monkeypatch):
    mine = EssayPipeline.mine
    monkeypatch.setattr(
        EssayPipeline, "mine", lambda s, d: 1 / 0 if "One" in d[0].words else mine(s, d)
    )
    rows, _ = batch(jsonl(tmp_path, ["One line.", RAW_ESSAY]))
    assert "ZeroDivisionError" in rows[0]["message"] and len(rows) == 1 + len(EXPECTED)


def test_a_job_resumes_is_not_repeated_and_notices_other_input(tmp_path, monkeypatch):
    source = jsonl(tmp_path, [f"I believe gardens help towns{'.' * n}" for n in range(1, 71)])
    call = EssayWorker.__call__
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(EssayWorker, "__call__", lambda s, t: 1 / 0 if 40 in t.rows else call(s, t))
        batch(source)
    resumed, log = batch(source)
    assert "Resuming: 32 of 70 essays" in log and "Nothing to do" in batch(source)[1]
    assert resumed == batch(source, "--overwrite")[0]
    assert {(row["row"], row["id"]) for row in resumed} == {(n, str(10 + n)) for n in range(70)}
    refused(*batch_command(jsonl(tmp_path, [RAW_ESSAY])), match="different input")


def test_an_essay_level_model_reads_the_essay_whole(tmp_path, monkeypatch):
    model = shutil.copytree(VERSION_1, tmp_path / "model")
    manifest = model / "essays.json"
    manifest.write_text(manifest.read_text().replace('"level": "paragraph"', '"level": "essay"'))
    seen, mine = [], EssayPipeline.mine
    monkeypatch.setattr(EssayPipeline, "mine", lambda s, d: seen.append(len(d)) or mine(s, d))
    rows, _ = batch(jsonl(tmp_path, ["", RAW_ESSAY]), model=model)
    assert seen == [0, 1] and "error" not in {row["status"] for row in rows}


def test_wrong_columns_and_models_are_refused(tmp_path):
    source = tmp_path / "essays.csv"
    source.write_text("name,body\na,I believe gardens help towns.\n")
    refused(*batch_command(source), match=r"no 'text' column.*--text-column")
    refused(
        *batch_command(source, model=tmp_path),
        "--text-column",
        "body",
        match="`mlmc essays train` writes one",
    )
    assert batch(source, "--text-column", "body", "--id-column", "name")[0][0]["id"] == "a"


@pytest.mark.parametrize("flags", [[], ["--text-column=Text"]])
def test_a_folder_s_other_files_are_skipped_with_a_word(tmp_path, flags):
    folder = tmp_path / "class"
    folder.mkdir()
    (folder / "log.json").write_text('{"pages": 3}')
    (folder / "empty.csv").touch()
    (folder / "late.txt").write_text(RAW_ESSAY)
    refused(*batch_command(folder), *flags, match="empty.csv is empty")
    jsonl(folder, [RAW_ESSAY])
    rows, log = batch(folder, *flags)
    assert [row["text"] for row in rows] == [each[1] for each in EXPECTED]
    assert "log.json: found no column of essays" in log and "Left out 1 file of other kinds" in log
    refused(*batch_command(folder / "log.json"), *flags, match="Its columns are: 'pages'")


@pytest.mark.parametrize("name", ["essay.txt", "essay.docx"])
def test_an_essay_in_a_file_of_its_own_is_told_to_come_in_a_table(tmp_path, name):
    (tmp_path / name).write_text(RAW_ESSAY)
    refused(*batch_command(tmp_path / name), match="Essays are read from tables")


def test_a_model_of_the_other_task_or_an_unfinished_one_is_named_as_such(tmp_path):
    source = jsonl(tmp_path, [RAW_ESSAY])
    refused(*batch_command(source, BUILT_IN_MODEL), match="for reviews, which `mlmc batch` runs")
    refused("export", "--ckpt", VERSION_1, match="for essays, which `mlmc essays batch` runs")
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / RESUME_FILE).touch()
    refused(*batch_command(source, tmp_path / "model"), match="training is not finished")


def test_evaluate_takes_one_source_and_warns_of_another_level(tmp_path):
    file = tmp_path / "gold.dat"
    file.write_text(dat_text(2, level="essay"))
    for flags in ([], ["--model", VERSION_1, "--predictions", file]):
        refused("essays", "evaluate", file, *flags, "--json", match="only one of them")
    result = mlmc("essays", "evaluate", file, "--model", VERSION_1)
    assert "trained on paragraphs" in result.stderr and "Relations, 50%" in result.stdout


def test_only_training_needs_torch(tmp_path):
    (tmp_path / "gold.dat").write_text(conll("O B-Claim:For O B-Premise:-1:Support"))
    (tmp_path / "found.abs").write_text(conll("O I-Claim:For O B-Premise:2:Attack", absolute=True))
    script = f"""
import sys
from mlmc.cli.app import app
def run(*arguments): app(["essays", *arguments], standalone_mode=False)
assert not {{"numpy", "pyarrow", "onnxruntime"}} & set(sys.modules)
run("evaluate", "gold.dat", "--predictions", "found.abs", "--json")
run("batch", "{jsonl(tmp_path, [RAW_ESSAY]).name}", "--model", sys.argv[1], "--out", "out.parquet")
assert not {{"torch", "transformers", "onnx"}} & set(sys.modules)
"""
    command = [sys.executable, "-c", script, VERSION_1]
    card = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert (card["component_f1_100"], card["relation_f1_100"]) == (100, 50)
    assert card["repairs"]["I after O"] == 1
