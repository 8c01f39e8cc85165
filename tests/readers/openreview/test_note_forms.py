"""Every form of dump gives the same reviews."""

import csv
import gzip
import json
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mlmc.errors import InputError, MlmcError
from mlmc.readers.archive import ArchiveCounts, open_archive
from mlmc.readers.converted import write_converted
from mlmc.readers.record import ReadOptions
from tests.readers import forums
from tests.readers.forums import as_v2, forum, write_jsonl


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1))


def write_parquet(path, rows):
    names = dict.fromkeys(name for row in rows for name in row)
    pq.write_table(pa.table({name: [row.get(name) for row in rows] for name in names}), path)


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, dict.fromkeys(name for row in rows for name in row))
        writer.writeheader()
        writer.writerows(rows)


def write_through_pandas(path, rows):
    """Lists come back from Parquet as NumPy's arrays, which print without commas."""
    write_parquet(path, rows)
    pq.read_table(path).to_pandas().to_csv(path)


def write_gzip(path, rows):
    path.write_bytes(gzip.compress(write_jsonl(path, rows).read_bytes()))


def write_folder(path, notes):
    (path / "deeper").mkdir(parents=True)
    (path / "README.md").write_text("Not data.")
    write_json(path / "none.json", {"notes": [], "count": 0})
    for index, note in enumerate(notes):
        write_json(path / ("deeper" if index % 2 else "") / f"_{note['id']}.json", note)


def nested(notes):
    return notes[0] | {"details": {"replies": notes[1:]}}


def flattened(notes, pattern):
    return [
        {name: value for name, value in note.items() if name != "content"}
        | {pattern.format(name): value for name, value in note["content"].items()}
        for note in notes
    ]


def text_rows(notes):
    return [
        {
            "forum_id": note["forum"],
            "note_id": note["id"],
            "note_type": note["invitation"].rpartition("/")[2].lower(),
            "note_replyto": note["replyto"],
            "note_signatures": note["signatures"],
            "note_text": "\n".join(f"{name}: {text}" for name, text in note["content"].items()),
            "note_created": datetime.fromtimestamp(note["cdate"] / 1000, UTC),
        }
        for note in notes
    ]


def without(notes, name):
    return [{key: value for key, value in note.items() if key != name} for note in notes]


V1, V2 = forum(), [as_v2(note) for note in forum()]
FORMS = {
    "v1.json": (write_json, V1),
    "v2.jsonl": (write_jsonl, V2),
    "v2.jsonl.gz": (write_gzip, V2),
    "twice.jsonl": (write_jsonl, V2 + V2),
    "api.json": (write_json, {"notes": V2, "count": len(V2)}),
    "by-forum.json": (write_json, {"Forum00001": V2}),
    "nested.json": (write_json, nested(V2)),
    "nested-v1.jsonl": (write_jsonl, [nested(V1)]),
    "folder": (write_folder, V2),
    "no-forum.jsonl": (write_jsonl, without(V2, "forum")),
    "no-invitation.jsonl": (write_jsonl, without(V1, "invitation")),
    "pandas.csv": (write_csv, V2),
    "numpy.csv": (write_through_pandas, V2),
    "flat.jsonl": (write_jsonl, flattened(V1, "content.{}")),
    "flat.csv": (write_csv, flattened(V1, "content.{}.value")),
    "flat.parquet": (write_parquet, flattened(V1, "content.{}")),
    "bare.parquet": (write_parquet, flattened(V1, "{}")),
    "structs.parquet": (write_parquet, V2),
    "strings.parquet": (write_parquet, [n | {"content": json.dumps(n["content"])} for n in V2]),
    "text.parquet": (write_parquet, text_rows(V1)),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_dump_in_any_form_gives_the_same_reviews(tmp_path, name):
    write, content = FORMS[name]
    write(tmp_path / name, content)
    archive = open_archive([tmp_path / name], ReadOptions(keep=["confidence"]))
    first, second = archive
    assert archive.counts == ArchiveCounts(2, 1, 2, 0, 0)
    assert archive.notices == []
    assert (first.id, first.forum, first.title) == ("Review0001", "Forum00001", "Pruning Heads")
    assert (first.review, first.rebuttal) == (forums.REVIEW, forums.REBUTTAL)
    assert (first.general_response, first.rating) == (forums.GENERAL, "5: borderline")
    assert first.permalink == "https://openreview.net/forum?id=Forum00001&noteId=Review0001"
    assert [(n, first.rebuttal[a:b]) for n, a, b in first.rebuttal_notes] == [
        ("PartOne", forums.PART_ONE),
        ("PartTwo", forums.PART_TWO),
    ]
    assert first.kept == {"confidence": "4: sure"}
    assert (second.row, second.rebuttal, second.author_notes) == (1, None, 0)


REVIEWS = [
    {
        "review_id": "Review0001",
        "weaknesses": forums.WEAKNESSES,
        "summary": forums.SUMMARY,
        "rating": 5,
        "rebuttal": [forums.PART_ONE, forums.PART_TWO],
    },
    {"review_id": "Review0002", "summary": "A clear paper.", "rating": 8},
]


@pytest.mark.parametrize("write", [write_parquet, write_jsonl])
@pytest.mark.parametrize("encode", [list, json.dumps])
def test_a_paper_a_row(tmp_path, write, encode):
    withdrawn = [{"paper_id": f"w{n}", "title": "Gone", "reviews": encode([])} for n in range(40)]
    paper = {"paper_id": "Forum00001", "title": "Pruning Heads", "reviews": encode(REVIEWS)}
    write(tmp_path / "papers", [*withdrawn, paper])
    first, second = open_archive([tmp_path / "papers"])
    assert (first.id, first.forum, first.title) == ("Review0001", "Forum00001", "Pruning Heads")
    assert (first.review, first.rebuttal, first.rating) == (forums.REVIEW, forums.REBUTTAL, "5")
    assert (first.author_notes, second.rebuttal) == (2, None)


def test_a_paper_whose_reviews_are_cut_off_is_one_error_row(tmp_path):
    cells = [json.dumps(REVIEWS)[:-9], json.dumps(REVIEWS)]
    write_parquet(tmp_path / "papers", [{"id": "p", "reviews": cell} for cell in cells])
    errors = [record.error for record in open_archive([tmp_path / "papers"])]
    assert errors == ["Column 'reviews' does not hold a valid list of reviews.", None, None]


def test_what_convert_writes_reads_back_the_same(tmp_path):
    notes = open_archive([write_jsonl(tmp_path / "notes.jsonl", V2)])
    write_converted(notes, tmp_path / "reviews.parquet")
    table = open_archive([tmp_path / "reviews.parquet"])
    assert list(table) == list(notes)
    assert (table.shape.threaded, table.text_hash) == (True, notes.text_hash)


def test_review_column_picks_fields_of_the_form(tmp_path):
    path = write_jsonl(tmp_path / "notes.jsonl", V2)
    first, _ = open_archive([path], ReadOptions(review_columns=["Weaknesses"]))
    assert first.review == f"Weaknesses:\n{forums.WEAKNESSES}"


@pytest.mark.parametrize(
    ("notes", "options", "message"),
    [
        (V2[:1], ReadOptions(), "none is a review"),
        (V2, ReadOptions(keep=["novelty"]), "has the field 'novelty'"),
        (V2, ReadOptions(review_columns=["novelty"]), "Check --review-column"),
        (V2, ReadOptions(rebuttal_columns=["comment"]), "Leave out --id-column"),
        (V2, ReadOptions(presplit=True), "Leave out --presplit"),
    ],
)
def test_refusals(tmp_path, notes, options, message):
    with pytest.raises(InputError, match=message):
        open_archive([write_jsonl(tmp_path / "notes.jsonl", notes)], options)


def test_a_dump_of_direct_replies_gets_a_warning(tmp_path):
    submission = V2[0] | {"details": {"directReplies": V2[1:3]}}
    (warning,) = open_archive([write_jsonl(tmp_path / "notes.jsonl", [submission])]).notices
    assert "direct replies only" in warning.text


@pytest.mark.parametrize(
    ("name", "reviews", "answered", "first_rebuttal"),
    [
        ("iclr2020-replies-v1.json", 3, 3, ["Byxm28RjoB", "ryePwUAsjS"]),
        ("iclr2026-submission-v2.json", 4, 4, ["vklsxCdcEv", "MbSLUafgYh"]),
        ("iclr2024-reviews.parquet", 529, 431, []),
    ],
)
def test_real_samples(data_folder, name, reviews, answered, first_rebuttal):
    archive = open_archive([data_folder / "openreview" / name])
    assert (len(archive), archive.counts.answered) == (reviews, answered)
    assert [note.name for note in next(iter(archive)).rebuttal_notes] == first_rebuttal


def test_threads_are_assembled_once_and_can_be_read_side_by_side(tmp_path, monkeypatch):
    monkeypatch.setattr("mlmc.readers.record_file._BYTES_IN_MEMORY", 1)
    archive = open_archive([write_jsonl(tmp_path / "notes.jsonl", V2)])
    monkeypatch.delattr("mlmc.readers.openreview.note_source.Forum")
    pairs = list(zip(archive, archive, strict=True))
    assert [(a.id, a == b) for a, b in pairs] == [("Review0001", True), ("Review0002", True)]


def test_a_temporary_folder_that_cannot_be_written_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr("mlmc.readers.record_file._BYTES_IN_MEMORY", 1)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(MlmcError, match="set TMPDIR"):
        open_archive([write_jsonl(tmp_path / "notes.jsonl", V2)])
