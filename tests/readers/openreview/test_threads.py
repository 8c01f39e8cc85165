import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlmc.readers.omissions import Reason
from mlmc.readers.openreview.dumps import notes_in
from mlmc.readers.openreview.note_store import NoteStore
from mlmc.readers.openreview.rounds import part_number
from mlmc.readers.openreview.threads import Forum
from mlmc.readers.record import ReadOptions
from tests.readers.forums import forum, note, read_dump, reply, review

R, F = "Review0001", "Forum00001"
ANSWER = "Lemma 2 closes the gap."


def assemble(rows):
    store = NoteStore(found for row in rows for found in notes_in(row))
    threads = [Forum(id, notes) for id, notes in store.forums()]
    records = [record for thread in threads for record in thread.records(ReadOptions())]
    return records, sum(thread.orphans() for thread in threads)


def follow_up(id, replyto, hours):
    return note(id, replyto, "Reviewer_aaaa", hours, comment="And Lemma 3?")


THREADS = {
    "chained": ([reply("a", R, 10, ANSWER), reply("b", "a", 10, ANSWER)], "ab"),
    "posted backwards": (
        [reply(id, R, 10 + n / 10, ANSWER, f"Part {part}/III") for n, (id, part) in enumerate(
            [("c", "III"), ("b", "II"), ("a", "I")]
        )],
        "abc",
    ),
    "first part unnumbered and last posted": (
        [reply("b", R, 10, ANSWER, "Response (2/2)"), reply("a", R, 10.1, ANSWER, "Response")],
        "ab",
    ),
    "two series in one sitting": (
        [reply(id, R, 10 + n / 10, ANSWER, f"({part}/2)") for n, (id, part) in enumerate(
            [("a", 1), ("b", 2), ("d", 2), ("c", 1)]
        )],
        "abcd",
    ),
    "numbering restarts days later": (
        [reply("a", R, 10, ANSWER, "1/1"), reply("x", R, 90, ANSWER, "1/2"),
         reply("y", R, 90.1, ANSWER, "2/2")],
        "a",
    ),
    "answer to a follow-up": (
        [reply("a", R, 10, ANSWER), follow_up("f", "a", 20), reply("x", "f", 21, ANSWER)], "a",
    ),
    "answer to a follow-up, posted under the review": (
        [reply("a", R, 10, ANSWER), follow_up("f", R, 20), reply("x", R, 21, ANSWER)], "a",
    ),
    "answer to a follow-up that the dump lost": (
        [reply("a", R, 10, ANSWER), reply("x", R, 60, f"Thank you for your reply. {ANSWER}")], "a",
    ),
    "last part after a quick follow-up": (
        [reply("a", R, 10, ANSWER, "1/2"), follow_up("f", "a", 11),
         reply("b", R, 30, ANSWER, "2/2")],
        "ab",
    ),
    "new results days later": (
        [reply("a", R, 10, ANSWER), reply("b", R, 90, "Table 7 has the promised runs.")], "ab",
    ),
    "reminder": (
        [reply("a", R, 10, ANSWER), reply("x", R, 90, "We ran:\n1. More seeds", "Gentle reminder")],
        "a",
    ),
    "thanks": (
        [reply("a", R, 10, ANSWER), reply("x", "a", 90, "Thank you for raising the score!")], "a",
    ),
    "only thanks": ([reply("x", R, 10, "We thank the reviewer for the kind words.")], ""),
    "one polite line": ([reply("a", R, 10, "Thanks, we will cite these papers.")], "a"),
    "review in two notes": ([follow_up("f", R, 2), reply("a", "f", 10, ANSWER)], "a"),
    "a passer-by": (
        [reply("a", R, 10, ANSWER), note("p", R, "~Reader1", 11, comment="See my paper."),
         reply("x", "p", 12, ANSWER), reply("b", R, 12, ANSWER)],
        "ab",
    ),
    "rebuttal note": ([note("a", R, "~Writer1", 10, "Rebuttal", rebuttal=ANSWER)], "a"),
    "signed by name": (
        [note(F, None, "~Writer1", 0, "submission"), note("a", R, "~Writer1", 9, comment=ANSWER)],
        "a",
    ),
    "deleted": ([reply("x", R, 10, ANSWER) | {"ddate": 1}, reply("a", "x", 11, ANSWER)], "a"),
    "addressed from the forum": ([reply("a", F, 10, ANSWER, "Response to Reviewer aaaa")], "a"),
}  # fmt: skip


@pytest.mark.parametrize("case", THREADS)
def test_the_rebuttal_is_the_first_round_in_reading_order(case):
    notes, expected = THREADS[case]
    (record,), orphans = assemble([review(), *notes])
    assert [section.name for section in record.rebuttal_notes] == list(expected)
    assert (record.general_response, orphans) == (None, 0)


@pytest.mark.parametrize(
    ("title", "number"),
    [
        ("Response to Reviewer #1 (2/2)", 2),
        ("Our response, Part II/III", 2),
        ("Reply [part3]", 3),
        ("Rebuttal 2 of 3", 2),
        ("Response (1/N)", 1),
        ("Response - 4", 4),
        ("Part two", 2),
        ("Response to Reviewer 2", None),
        ("Response to Reviewer (2)", None),
        ("Question 3", None),
        ("Update of 21/11", None),
        ("A counterpart in theory", None),
    ],
)
def test_part_numbers(title, number):
    assert part_number(next(notes_in(reply("a", R, 1, ANSWER, title)))) == number


@pytest.mark.parametrize(
    ("invitation", "count"),
    [("Review", 1), ("official/review", 1), ("Meta_Review", 0), ("Ethics_Review", 0)],
)
def test_invitations_are_matched_by_their_endings(invitation, count):
    records, _ = assemble([note(R, F, "AnonReviewer1", 1, invitation, review="Too long.")])
    assert len(records) == count


def test_unknown_prose_is_kept_and_form_questions_are_not():
    form = {
        "open_problems": "Does it scale?\nDoes it converge?",
        "summary_of_the_paper": "A new optimiser.",
        "review_assessment:_thoroughness": "I read the paper.\nTwice.",
        "correctness": "3: " + "Some claims have minor issues. " * 9,
        "recommendation": 6,
    }
    (record,), _ = assemble([review(**form)])
    assert record.review == (
        "Summary of the paper:\nA new optimiser.\n\n"
        "Open problems:\nDoes it scale?\nDoes it converge?"
    )
    assert record.rating == "6"


def test_cycles_and_lost_parents_are_orphans():
    strays = [reply(id, to, 9, ANSWER) for id, to in ["xy", "yx", "ss", ("o", "lost")]]
    (record,), orphans = assemble([review(), reply("a", R, 10, ANSWER), *strays])
    assert (record.rebuttal, orphans) == (ANSWER, 4)


def test_a_chain_may_be_longer_than_the_stack():
    chain = [reply(f"n{n}", f"n{n - 1}" if n else R, 10, ANSWER) for n in range(1_500)]
    (record,), _ = assemble([review(), *chain])
    assert [section.name for section in record.rebuttal_notes] == [row["id"] for row in chain]


def test_the_latest_edit_of_a_note_wins():
    old, new = (reply("a", R, 10, text) | {"mdate": n} for n, text in [(1, ANSWER), (2, "No gap.")])
    for copies in ([old, new], [new, old]):
        assert assemble([review(), *copies])[0][0].rebuttal == "No gap."


IDS = [f"n{n}" for n in range(8)]
COMMENTS = st.tuples(
    st.sampled_from([F, R, R, "Review0002", "lost", *IDS]),
    st.sampled_from(["Authors", "Authors", "Reviewer_aaaa"]),
    st.sampled_from([10, 10, 11, 50]),
    st.sampled_from(["", "(1/2)", "(2/2)", "To Reviewer bbbb"]),
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(COMMENTS, max_size=len(IDS)), st.randoms(use_true_random=False))
def test_any_order_of_notes_gives_the_same_threads(comments, random):
    rows = forum() + [
        note(id, parent, by, hours, title=title, comment=f"Lemma {id} holds.")
        for id, (parent, by, hours, title) in zip(IDS, comments, strict=False)
    ]
    records, orphans = assemble(rows)
    assert assemble(random.sample(rows, len(rows))) == (records, orphans)
    assert [record.id for record in records] == [R, "Review0002"]
    used = [section.name for record in records for section in record.rebuttal_notes]
    used += [section.name for section in records[0].general_response_notes]
    assert len(used) == len(set(used))
    assert set(used) <= {row["id"] for row in rows if row["signatures"][0].endswith("Authors")}


@pytest.mark.parametrize(
    ("title", "comment", "counts"),
    [
        ("Lemma 2 closes the gap", "", {Reason.TITLE: 1}),
        ("Lemma 2 closes the gap", "Thank you!", {Reason.TITLE: 1}),
        ("Lemma 2 closes the gap", "See the title.", {Reason.TITLE: 1}),
        ("Lemma 2", ANSWER, {}),
        ("Response to Reviewer aaaa", "", {Reason.EMPTY: 1}),
        ("Response to Reviewer aaaa", "Thank you!", {Reason.COURTESY: 1}),
    ],
)
def test_an_answer_that_stands_only_in_a_title_is_counted(tmp_path, title, comment, counts):
    assert (
        read_dump(tmp_path, [review(), reply("a", R, 9, comment, title)]).left_out.counts == counts
    )
    paper = {"reviews": [{"review": "A gap.", "rebuttal": [{"title": title, "comment": comment}]}]}
    assert read_dump(tmp_path, [paper]).left_out.counts[Reason.TITLE] == counts.get(Reason.TITLE, 0)
