"""Adds the Markdown of today's reviews to RR's plain text, keeping its sentences and labels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

from mlmc.model.cues.markers import OPENING_LENGTH, opening_of
from mlmc.text.labelled import Argument, LabelledReview
from mlmc.text.passage import Passage
from mlmc.text.spans import BEGIN, OUTSIDE, tags_of

_TITLES = ("> {}", "**{}**", "> *{}*", "### {}", "> **{}**", "**Q#: {}**", "**W#:** {}", "{}")
_HEADINGS = ("**{}**", "### {}", "{}")
_ANSWER_LABELS = ("", "", "", "**A#:** ", "**Response:** ", "**Answer**: ", "A#. ")
_BULLETS = ("", "", "- ", "* ", "#. ")
_BOLD_SENTENCES = 0.04


def with_markdown(example: LabelledReview, random: Random) -> LabelledReview:
    heading, bullet = random.choice(_HEADINGS), random.choice(_BULLETS)
    title, label = random.choice(_TITLES), random.choice(_ANSWER_LABELS)
    return replace(
        example,
        review=_dressed(example.review, example.points, heading, bullet, random),
        rebuttal=_dressed(example.rebuttal, example.answers, title, label, random),
    )


def _dressed(
    passage: Passage, arguments: Sequence[Argument], title: str, prefix: str, random: Random
) -> Passage:
    """Format the line before an argument with `title`, and start the argument with `prefix`."""
    sentences, gaps = list(passage.sentences), list(passage.gaps)
    tags = tags_of((argument.span for argument in arguments), len(sentences))
    starts = [index for index, gap in enumerate(gaps) if "\n" in gap or index == 0]
    for start, stop in pairwise([*starts, len(sentences)]):
        number = str(tags[:start].count(BEGIN) + 1)
        is_plain = not any(opening_of(sentences[start][:OPENING_LENGTH])[:-1])
        is_title = set(tags[start:stop]) == {OUTSIDE} and tags[stop : stop + 1] == [BEGIN]
        is_heading = stop - start == 1 and len(sentences[start]) < 40
        if is_title and (is_heading or (start > 0 and title not in _HEADINGS)):
            before, after = (
                title.replace("Q#", "Q" + number).replace("W#", "W" + number).split("{}")
            )
            sentences[start] = before + sentences[start].lstrip("> ")
            sentences[stop - 1] += after
        elif tags[start] == BEGIN and is_plain:
            sentences[start] = prefix.replace("#", number) + sentences[start]
        for index in range(start + 1, stop):
            if tags[index] != OUTSIDE and random.random() < _BOLD_SENTENCES:
                sentences[index] = f"**{sentences[index]}**"
    return Passage.joined(zip(gaps, sentences, strict=True))
