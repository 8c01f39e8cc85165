"""Edits to a labelled review that keep its labels true: the steps of augmentation."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from random import Random

from mlmc.text.labelled import Argument, LabelledReview, project
from mlmc.text.passage import Passage
from mlmc.text.spans import Span

_PLACEHOLDERS = (
    *("TODO", "TODO: run this", "TBD", "xx", "XXX", "[add numbers]", "[Your answer]", "...", "?"),
    *("Response:", "**Response:** TODO", "**Answer:** [to be written]", "A:", "Thank you."),
)
_WITH_PLACEHOLDER = 0.35
_SEVERAL, _ALL = 0.15, 0.04  # how often more than one point, or every point, loses its answers
_FEW_POINTS, _MOST_OF_FEW = 0.5, 3
_QUOTE_STYLES = ("{}", "{}", "> {}", "> {}", "*{}*", "**{}**", '"{}"')
_QUOTE_TITLES = ("", "", "", "**R1.#**\n\n", "### R2.#\n\n", "Comment #: ", "**R1.#** ")
_ANSWER_LABELS = ("", "", "", "Response: ", "**Response:** ", "Reply: ", "**Response**\n\n")


def resplit(example: LabelledReview, restore: bool) -> LabelledReview:
    """The review as our own splitter sees its raw text."""
    review = Passage.of(example.review.text, restore=restore)
    rebuttal = Passage.of(example.rebuttal.text, restore=restore)
    answers = project(example.answers, example.rebuttal, rebuttal)
    quotes = example.quotes
    if quotes is not None:
        # What an edit put between the sentences is known to be no answer, just as a quote is.
        known = {*quotes, *_sentences_of(example.answers)}
        unknown = [Argument(Span(n, n), n) for n in range(len(example.rebuttal)) if n not in known]
        taken = _sentences_of([*answers, *project(unknown, example.rebuttal, rebuttal)])
        quotes = [place for place in range(len(rebuttal)) if place not in taken]
    points = project(example.points, example.review, review)
    return replace(
        example, review=review, rebuttal=rebuttal, points=points, answers=answers, quotes=quotes
    )


def on_one_line(example: LabelledReview) -> LabelledReview:
    def flat(passage: Passage) -> Passage:
        pieces = zip(passage.gaps, passage.sentences, strict=True)
        return Passage.joined(
            (" ".join(["", *gap.split(), ""]), " ".join(text.split())) for gap, text in pieces
        )

    return replace(example, review=flat(example.review), rebuttal=flat(example.rebuttal))


def cropped(example: LabelledReview, random: Random) -> LabelledReview:
    """Start at a point, as pasted comments do, and perhaps keep only a few points.

    Reviews on OpenReview open with a summary, so a model learns that a first line is no point.
    """
    points = list(example.points)
    if points and random.random() < _FEW_POINTS:
        first = random.randrange(len(points))
        points = points[first : first + random.randint(1, _MOST_OF_FEW)]
    if not points:
        return example
    start, end = points[0].span.first, points[-1].span.last + 1
    if len(points) == len(example.points):
        end = len(example.review)
    else:
        wanted = {answer for point, answer in example.pairs if start <= point.first < end}
        # An answer that stays keeps the title or quote above it, or half the time nothing.
        kept, above, with_titles = set[int](), 0, random.random() < 0.5
        for span, _ in example.answers:
            if span in wanted:
                kept.update(range(above if with_titles else span.first, span.last + 1))
            above = span.last + 1
        if kept:
            example = _without(example, set(range(len(example.rebuttal))) - kept, tidy=True)
    pieces = list(zip(example.review.gaps, example.review.sentences, strict=True))[start:end]
    moved = [Argument(Span(span.first - start, span.last - start), n) for span, n in points]
    return replace(example, review=Passage.joined([("", pieces[0][1]), *pieces[1:]]), points=moved)


def without_quotes(example: LabelledReview, tidy: bool = False) -> LabelledReview:
    """With the quotes gone, the model must pair by meaning."""
    return _without(example, set(example.quotes or ()), tidy)


def without_an_answer(example: LabelledReview, random: Random) -> LabelledReview:
    """Delete a point's answers, or put a placeholder there. Their quote or title stays."""
    pairs = example.pairs
    points = sorted({point for point, _ in pairs})
    draw = random.random()
    count = len(points) if draw < _ALL else 1 + len(points) // 3 * (draw < _SEVERAL)
    chosen = random.sample(points, min(count, len(points)))
    spans = {answer for point, answer in pairs if point in chosen}
    dropped = _sentences_of([each for each in example.answers if each.span in spans])
    if len(dropped) == len(example.rebuttal):
        return example
    placeholder = random.choice(_PLACEHOLDERS) if random.random() < _WITH_PLACEHOLDER else ""
    return _without(example, dropped, True, dict.fromkeys((s.first for s in spans), placeholder))


def _without(
    example: LabelledReview,
    dropped: Collection[int],
    tidy: bool,
    instead: dict[int, str] | None = None,
) -> LabelledReview:
    """Delete sentences of the rebuttal. If `tidy`, no extra blank line shows where they were."""
    passage = example.rebuttal
    pieces: list[tuple[str, str]] = []
    place, pending, inserted = {}, list[str](), ""
    for index, (gap, sentence) in enumerate(zip(passage.gaps, passage.sentences, strict=True)):
        if index in dropped:
            if text := (instead or {}).get(index):
                inserted, pending = f"{inserted}{gap}{text}", []
            elif not (tidy and (pending or inserted)):
                pending.append(gap)
            continue
        space = "".join([*pending, gap])
        if tidy:
            space = max([*pending, gap], key=lambda each: each.count("\n"))
        elif pending and space.count("\n") > 1:
            space = space.replace("\n", "", 1)  # a deleted line takes one line break with it
        place[index] = len(pieces)
        pieces.append((inserted + space, sentence))
        pending, inserted = [], ""
    joined = Passage.joined(pieces)
    return replace(
        example,
        rebuttal=replace(joined, text=joined.text + inserted),
        answers=[
            Argument(Span(place[span.first], place[span.last]), number)
            for span, number in example.answers
            if span.first in place
        ],
        quotes=example.quotes and [place[each] for each in example.quotes if each in place],
    )


def with_styled_quotes(example: LabelledReview, random: Random) -> LabelledReview:
    """Mark a letter's plain quotes and answers in one of the ways that authors do."""
    before, after = random.choice(_QUOTE_STYLES).split("{}")
    title, label = random.choice(_QUOTE_TITLES), random.choice(_ANSWER_LABELS)
    gaps, sentences = list(example.rebuttal.gaps), list(example.rebuttal.sentences)
    quotes, count = set(example.quotes or ()), 0
    starts_line = [not place or "\n" in gap for place, gap in enumerate(gaps)] + [True]
    for place in sorted(quotes):
        if starts_line[place]:
            sentences[place] = before + sentences[place]
        if place - 1 not in quotes:
            count += 1
            gaps[place] += title.replace(".#", f".{count}").replace(" #:", f" {count}:")
        if starts_line[place + 1]:
            sentences[place] += after
    for span, _ in example.answers:
        gaps[span.first] += label
    return replace(example, rebuttal=Passage.joined(zip(gaps, sentences, strict=True)))


def _sentences_of(arguments: Sequence[Argument]) -> set[int]:
    return {place for span, _ in arguments for place in range(span.first, span.last + 1)}
