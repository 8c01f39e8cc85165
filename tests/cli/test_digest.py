import csv
import html
import re

import pytest
from markdown_it import MarkdownIt

from tests.commands import mlmc, refused
from tests.report.scripted import MARKUP, discussed, judged, review, reviews, write_job

HOSTILE = [
    *(MARKUP, "=1+1", "@a", "+ b", "- c", "1. d", "2) e", "# f", "> g", "![h](i) [j](k)"),
    *(
        "**l** _m_ n_o `p` ~~q~~ $r$ \\* &lt;",
        "s\n===",
        "t\n---",
        "|u|\n|-|",
        "```\nv",
        "w\n\n    x",
    ),
]


@pytest.fixture
def digest(tmp_path):
    """digest(job, "md" or "csv", *flags) gives the text, or the rows."""

    def run(job, ending, *flags):
        source, pairs = write_job(tmp_path / "job", job)
        out = tmp_path / f"digest.{ending}"
        mlmc("digest", source, "--pairs", pairs, "--out", out, "--overwrite", *flags)
        with out.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file)) if ending == "csv" else file.read()

    return run


def test_concerns_come_in_order_and_a_shared_one_names_all_its_reviewers(digest):
    rows = digest(discussed(), "csv", "--forum", "sails")
    assert [(row["standing"] or row["entry"], row["ids"], row["point_kind"]) for row in rows] == [
        ("reviewer", "ann", ""),
        ("reviewer", "bob", ""),
        ("likely_open", "ann; bob", "experiments"),
        ("likely_open", "bob", "novelty"),
        ("promised_disputed_or_conceded", "ann", "related_work"),
        ("less_likely_open", "bob", "presentation"),
        ("answered", "ann", "soundness"),
        ("answered", "ann", "question"),
        ("typo", "ann", "typo"),
    ]
    shared = rows[2]
    assert (shared["ratings"], shared["outcomes"]) == ("3; 8", "likely open; disputed")
    assert shared["text"] == "'- Compare with rowing boats.\n\nRowing boats should be compared."
    assert shared["answers"] == "Rowing is slower."


def test_markdown_has_a_section_a_paper_and_folds_typos(digest):
    text = digest(discussed(), "md")
    assert re.findall("^##? (.*)", text, re.M) == [
        *("Über Gödel’s Internationalisation of Sailing", "Reviewers", "Likely open (2)"),
        *("Only promised, disputed or conceded (1)", "No answer found, but less likely open (1)"),
        *("Answered (2)", "oars", "Reviewers", "No rebuttal (1)"),
    ]
    assert "### Review ann, Review bob: experiments" in text
    assert re.search(r"<details><summary>Typos \(1\).*Write mast.*</details>", text, re.S)


def test_a_typo_is_not_folded_away_while_it_is_likely_open(digest):
    points = [
        ("- Write mast, not mats.", "We will.", 0.01, judged("typo", None, 0.4)),
        ("- The sign in Lemma 2 is wrong.", "We tried.", 0.01, judged("typo", None, 0.9)),
    ]
    rows = digest([review("ann", "sails", points)], "csv")
    assert [(row["standing"], row["points"]) for row in rows if row["entry"] == "concern"] == [
        ("likely_open", "Review ann P2"),
        ("typo", "Review ann P1"),
    ]


def test_without_open_scores_every_unanswered_point_comes_first(digest):
    rows = digest(reviews(), "csv", "--forum", "kites")
    standings = [row["standing"] for row in rows if row["entry"] == "concern"]
    assert standings == ["no_answer_found", "no_rebuttal", "answered", "answered"]


def test_reviews_that_name_no_paper_are_not_joined(digest):
    job = [review(id, None, [("Compare with rowing boats.", None, None)]) for id in "ab"]
    assert [row["ids"] for row in digest(job, "csv")] == [*"aabb"]


def test_users_text_stays_text(digest):
    job = [review(text, f"f{n}", [(text, text, 0.9)], title=text) for n, text in enumerate(HOSTILE)]
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(digest(job, "md"))
    assert set(re.findall(r"<(\w+)", page)) == {"h1", "h2", "h3", "p", "strong", "blockquote", "br"}
    for tag, copies in (("blockquote", 2), ("h1", 1)):
        quotes = re.findall(f"<{tag}>(.*?)</{tag}>", page, re.S)
        shown = [html.unescape(re.sub("<.*?>", "", quote)).split() for quote in quotes]
        assert shown == [text.split() for text in HOSTILE for _ in range(copies)]
    rows = digest(job, "csv")
    assert [row["text"].removeprefix("'") for row in rows[1::2]] == HOSTILE
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


def test_no_input_or_earlier_digest_is_replaced_by_surprise(tmp_path):
    source = tmp_path / "reviews.csv"
    source.write_text("review,rebuttal\nThe baseline is weak.,We tuned it.\n")
    mlmc("digest", source, "--out", tmp_path / "digest.md")
    assert "Review in row 0" in (tmp_path / "digest.md").read_text("utf-8")
    refused("digest", source, "--out", tmp_path / "digest.md", match="Add --overwrite")
    refused("digest", source, "--out", source, "--overwrite", match="also an input")
    refused("digest", source, "--out", tmp_path / "digest.html", match="Markdown or CSV")
