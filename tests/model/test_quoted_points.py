import pytest

from mlmc.model.quoted_points import Quotes
from mlmc.text.passage import Passage
from mlmc.text.spans import Span
from tests.corpus import TOPICS

COMMENTS = [point for point, _ in TOPICS[:5]]
REBUTTAL = [
    *(f"> W1: {COMMENTS[0]}", "**Response:**", "We added it."),
    *(f"> {COMMENTS[1]}", "TODO"),
    *(f"> {COMMENTS[2]}", f"> {COMMENTS[3]}", "Both are mended.", "Best regards,"),
]
QUOTES = Quotes(Passage.of(COMMENTS), Passage.of(REBUTTAL))


def test_copied_comments_placeholders_and_sign_offs_are_no_answers():
    spans = [Span(1, 2), Span(3, 4), Span(5, 6), Span(7, 7), Span(8, 8)]
    assert QUOTES.with_content(spans) == [Span(1, 2), Span(7, 7)]


def test_which_quoted_points_have_no_answer_of_their_own():
    left = QUOTES.unanswered([Span(n, n) for n in range(5)], [Span(2, 2), Span(7, 7)])
    assert left.quote.tolist() == [False, True, True, False, False]
    assert left.placeholder.tolist() == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("between", "before_answer", "is_left"),
    [
        (" ", "\n\n", False),
        ("\n> ", "\n\n", False),
        ("\n>\n> ", "\n\n", False),
        ("\n\n> ", "\n\n", True),
        ("\n", "\n\n", False),
        ("\n> ", "\n", True),  # with no blank line anywhere, every line is a block
    ],
)
def test_points_in_one_quote_share_its_answer(between, before_answer, is_left):
    rebuttal = Passage.of(f"> {COMMENTS[0]}{between}{COMMENTS[1]}{before_answer}Both are mended.")
    last = len(rebuttal) - 1
    left = Quotes(Passage.of(COMMENTS), rebuttal).unanswered(
        [Span(0, 0), Span(1, 1)], [Span(last, last)]
    )
    assert left.quote.tolist() == [is_left, False]
