"""Inputs and pairs written by hand, so that no test of the page depends on what a model finds."""

import json

import pyarrow as pa
import pyarrow.parquet as pq

from mlmc.readers.archive import open_archive
from mlmc.runtime.findings_table import SCHEMA_VERSION, findings_schema
from mlmc.runtime.jobs.output import METADATA_KEY

MODEL, THRESHOLD = "0123456789abcdef", 0.4
LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 320, "height": 700}
MARKUP = (
    "</script><script>window.ran = true</script><!-- <img src='http://localhost:9/a.png' "
    'onerror="window.ran = true"> &amp; </div></style> {{ 7 * 7 }} 𝜃'
)
FILLER = "This line only takes up room.\n" * 80


def review(id, forum, points, **columns):
    """Each point is (text, answer, score). Below `THRESHOLD` the answer is only its candidate.

    A dict of more columns, such as `point_kind`, may follow the score.
    """
    answers = [answer for _, answer, *_ in points if answer]
    return {
        "id": id,
        "forum": forum,
        "review": "A summary.\n" + "\n".join(dict.fromkeys(text for text, *_ in points)),
        "rebuttal": "".join(f"{FILLER}{answer}\n" for answer in dict.fromkeys(answers)) or None,
        "points": points,
    } | columns


def reviews():
    return [
        review(
            "first",
            "kites",
            [
                ("The baseline is weak.", "We tuned the baseline.", 0.91),
                ("The proof has a gap.", "We closed the gap.", 0.83),
                ("The proof has a gap.", "A new lemma helps.", 0.62),
                ("Where is the code?", "We tuned the baseline.", 0.17),
            ],
            title="Flying Kites",
            rating="10: strong accept",
        ),
        review(
            "second", "owls", [("Zebras are missing.", "We add some.", 0.7)], rating="3: reject"
        ),
        review("third", "kites", [("Too long.", None, None)], title="Flying Kites", rating="8"),
        review(
            f"id {MARKUP}",
            f"../{MARKUP}",
            [
                (f"Point {MARKUP}", f"Answer {MARKUP}", 0.9),
                (f"Open {MARKUP}", f"Near {MARKUP}", 0.1),
            ],
            title=f"Title {MARKUP}",
            rating=MARKUP,
            permalink="javascript:window.ran = true",
        ),
    ]


def judged(kind, action=None, open_score=0.0):
    return {"point_kind": kind, "answer_action": action, "open_score": open_score}


LONG_ANSWER = "The sails were tested in a tunnel. " * 30 + "That is all."
TABLE = (
    "We ran it:\n\n| Method | Accuracy on the first set | Accuracy on the second | Parameters |\n"
    "|---|--:|--:|--:|\n| Ours $|x|$ | **91.2** | 88.0 | 1,000,000 |"
)


def discussed():
    """One paper as a new model finds it, with Markdown, maths and each way a concern can stand."""
    paper = {"title": "Über Gödel’s Internationalisation of Sailing", "general_response": None}
    paper["decision"] = "Accept"
    return [
        review(
            "ann",
            "sails",
            [
                ("- Is $\\alpha_i^2$ **bounded**?", TABLE, 0.9, judged("soundness", "done")),
                ("- Is the wind steady?", TABLE, 0.8, judged("question", "done")),
                ("- Cite the keel papers.", "We will.", 0.9, judged("related_work", "promised")),
                (
                    "- Compare with rowing boats.",
                    LONG_ANSWER,
                    0.2,
                    judged("experiments", None, 0.6),
                ),
                ("- Write mast, not mats.", "We will.", 0.01, judged("typo", None, 0.4)),
            ],
            **paper | {"rating": "3", "general_response": "Thanks to everyone."},
        ),
        review(
            "bob",
            "sails",
            [
                ("Nice pictures.", "Rowing is slower.", 0.1, judged("presentation", None, 0.1)),
                (
                    "Rowing boats should be compared.",
                    "Rowing is slower.",
                    0.9,
                    judged("experiments", "disputed"),
                ),
                ("The idea is old.", "Rowing is slower.", 0.1, judged("novelty", None, 0.95)),
            ],
            **paper | {"rating": "8", "follow_up": "I *raised* my score."},
        ),
        review(
            "cy",
            "oars",
            [("Too short.", None, None, judged("presentation", None, None))],
            rating="3",
            decision="Reject",
        ),
    ]


def write_job(folder, reviews):
    """The paths of the input and of its pairs."""
    folder.mkdir(exist_ok=True)
    source, pairs = folder / "reviews.parquet", folder / "pairs.parquet"
    names = dict.fromkeys(name for each in reviews for name in each if name != "points")
    pq.write_table(pa.table({name: [each.get(name) for each in reviews] for name in names}), source)
    rows = [
        {"row": row, "id": each["id"]} | _finding(each, *point)
        for row, each in enumerate(reviews)
        for point in each["points"]
    ]
    archive = open_archive([source])
    metadata = {
        "command": "batch",
        "schema_version": SCHEMA_VERSION,
        "text_hash": archive.text_hash,
        "input_settings": archive.shape.options.settings,
        "model_hash": MODEL,
        "threshold": THRESHOLD,
        "folder": False,
        "output_rows": len(rows),
    }
    schema = findings_schema(archive.shape.threaded)
    schema = schema.with_metadata({METADATA_KEY: json.dumps(metadata)})
    pq.write_table(pa.Table.from_pylist(rows, schema), pairs)
    return source, pairs


def _finding(review, point, answer, score, more=None):
    def place(column, side, text):
        start = review[side].index(text)
        return {f"{column}_start": start, f"{column}_end": start + len(text)}

    finding = place("review", "review", point) | {"score": score} | (more or {})
    if answer is None:
        return finding | {"status": "no_rebuttal"}
    side = "rebuttal" if answer in review["rebuttal"] else "general_response"
    finding["rebuttal_source"] = side
    if score < THRESHOLD:
        return finding | {"status": "no_answer_found"} | place("candidate", side, answer)
    return finding | {"status": "paired"} | place("rebuttal", side, answer)
