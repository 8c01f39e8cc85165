"""From documents to records: each reviewer's comments, with the part of the letter for them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from mlmc.readers.documents.blocks import Block, Document, Kind, Role, joined
from mlmc.readers.documents.forum_page import forum_page
from mlmc.readers.documents.headings import (
    EDITOR,
    Heading,
    Part,
    heading_in,
    is_letter_title,
    parts_of,
)
from mlmc.readers.documents.labels import label_of, voice_of
from mlmc.readers.documents.matching import Matches, match_parts, own_parts
from mlmc.readers.documents.quotes import Quotable
from mlmc.readers.documents.replies import (
    Content,
    Reply,
    content_of,
    holds_placeholder,
    replies_of,
    sentences_of,
)
from mlmc.readers.documents.reviews import Offsets, Review, reviews_of
from mlmc.readers.documents.roles import mark_alone, mark_by_reviews, prepared
from mlmc.readers.record import Record
from mlmc.text.filler import answers_nothing

_FEWEST_WORDS_IN_A_COMMENT = 8  # above the first heading, where a title may be in italics too


@dataclass(frozen=True, slots=True)
class Thread:
    """One review, and what the letter has for it."""

    review: Review
    record: Record
    found: str | None  # which part of the letter answers it, in words; None if there is none
    replies: Sequence[Reply]
    quotes: Sequence[Offsets]  # where the rebuttal only repeats the review
    is_placeholder: bool  # whether the whole part is one, with no comment above it
    # An editor with no part of the letter, whose rebuttal is the answers to everyone else.
    is_editor_without_part: bool


@dataclass(slots=True)
class Correspondence:
    threads: list[Thread] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # how the files were read
    problems: list[str] = field(default_factory=list)  # why something may have been missed


@dataclass(slots=True)
class _Sides:
    reviews: list[Part]
    letter: list[Part]
    how: str | None = None  # how one file was split in two
    is_marked: bool = False  # whether the letter's blocks have their roles already


def read_reviews(documents: Sequence[Document], into: Correspondence) -> list[Review]:
    """The reviews in files that may also hold an earlier reply, which is left out."""
    parts: list[Part] = []
    unheaded: list[tuple[Part, Path]] = []
    for document in documents:
        into.problems += document.unread
        own = _two_sides(document, into)
        if own and own.letter:
            into.notes.append(f"Left out the authors' reply in {document.path}, found {own.how}.")
        found = own.reviews if own else parts_of(document.blocks, in_reviews=True)
        if len(documents) > 1 and not any(part.heading for part in found):
            unheaded.append((found[0], document.path))
        parts += found
    for part, path in unheaded:
        part.heading = _heading_of_file(path, {key for each in parts for key in each.keys})
        into.notes.append(
            f"{path} has no reviewer's heading, and was taken for {part.heading.name}."
        )
    return _reviews(parts, documents, into)


def _heading_of_file(path: Path, taken: set[str]) -> Heading:
    """From a name such as referee_B.pdf, or else the first number that no other review has."""
    name = " ".join(re.split(r"[-_ ]+", path.stem)).upper()
    named = heading_in("Editor" if name.startswith("DECISION") else name)
    if named and len(named.keys) == 1 and named.keys[0] not in taken:
        return named
    number = next(str(each) for each in count(1) if str(each) not in taken)
    return Heading(f"Reviewer {number}", (number,))


def _reviews(
    parts: list[Part], documents: Sequence[Document], into: Correspondence
) -> list[Review]:
    # What a journal has published is kept whole.
    reviews, private = reviews_of(parts, all(each.response is not None for each in documents))
    if private:
        into.notes.append(f"Left out {_count(private, 'confidential field')} of the reviews.")
    if asides := sum(block.kind is Kind.ASIDE for each in reviews for block in each.blocks):
        into.notes.append(
            f"Took {_count(asides, 'paragraph')} for scores, form questions or boilerplate."
        )
    return reviews


def with_response(documents: Sequence[Document], response: Document) -> Correspondence:
    result = Correspondence(problems=list(response.unread))
    reviews = read_reviews(documents, result)
    letter = _letter_parts(response.blocks if response.response is None else response.response)
    if page := forum_page(response.blocks):
        letter = page.replies
    _add_threads(result, reviews, _Sides([], letter), documents[0])
    return result


def in_one_file(document: Document) -> Correspondence:
    result = Correspondence(problems=list(document.unread))
    sides = _two_sides(document, result) or _interleaved(document.blocks)
    if sides is None:
        sides = _Sides(parts_of(document.blocks, in_reviews=True), [])
    elif sides.how:
        result.notes.append(f"Told the reviews from the answers in {document.path} {sides.how}.")
    _add_threads(result, _reviews(sides.reviews, [document], result), sides, document)
    return result


def _letter_parts(blocks: Sequence[Block]) -> list[Part]:
    return parts_of([b for b in prepared(blocks) if b.role or not _is_title(b)])


def _is_title(block: Block) -> bool:
    return is_letter_title(block.text) and label_of(block.text) is None


def _two_sides(document: Document, into: Correspondence) -> _Sides | None:
    """The sides of a file in which whole reviews come before their answers."""
    if document.response is not None:
        reviews = parts_of(document.blocks, in_reviews=True)
        return _Sides(reviews, _letter_parts(document.response), "by its sub-articles")
    if page := forum_page(document.blocks):
        if page.left_out:
            notes = _count(page.left_out, "note")
            into.notes.append(
                f"Left out {notes} of {document.path}: private, or no review or reply."
            )
        letter = [Part(part.heading, prepared(part.blocks)) for part in page.replies]
        return _Sides(page.reviews, letter, "by the bylines of its notes")
    return _reviews_then_answers(document.blocks)


def _reviews_then_answers(blocks: Sequence[Block]) -> _Sides | None:
    """Reviews, and then "Author response" or "Response to Reviewer 1"."""
    titles = [place for place, block in enumerate(blocks) if is_letter_title(block.text)]
    titles = titles if len(titles) == 1 else []
    headings = enumerate(heading_in(block.text) for block in blocks)
    replies = [n for n, each in headings if each and each.is_reply and set(each.keys) - {EDITOR}]
    start = min([*titles, *replies], default=0)
    voices = [voice_of(block.text) for block in blocks[:start]]
    labels = {label[0] for block in blocks[:start] if (label := label_of(block.text))}
    has_answers = Role.ANSWER in labels or any(block.role for block in blocks[:start])
    if has_answers or voices.count(Role.COMMENT) <= 2 * voices.count(Role.ANSWER):
        return None
    sides = _Sides(parts_of(blocks[:start], in_reviews=True), [], f'at "{blocks[start].text[:40]}"')
    is_named = any(review.keys for review in sides.reviews)
    for part in _letter_parts(blocks[start + (start in titles) :]):
        is_known = any(part.keys == review.keys for review in sides.reviews)
        is_review = is_named and part.heading and not part.heading.is_reply and not is_known
        (sides.reviews if is_review else sides.letter).append(part)
    return sides


def _interleaved(blocks: Sequence[Block]) -> _Sides | None:
    """The sides of a letter that quotes each comment before its answer."""
    parts = _letter_parts(blocks)
    how = mark_alone(parts)
    if how is None:
        return None
    is_named = any(part.keys for part in parts)
    sides = _Sides([], [], how, is_marked=True)
    heading = None
    for part in parts:
        if not part.keys and is_named:
            start = _first_exchange(part.blocks)
            general = [replace(block, role=Role.ANSWER) for block in part.blocks[:start]]
            sides.letter.append(Part(None, general))
            part = Part(heading or Heading("Editor", (EDITOR,)), part.blocks[start:])
            if not part.blocks:
                continue
        elif not part.keys:
            part = Part(None, part.blocks)
        heading = part.heading
        sides.reviews.append(Part(heading, _comments(part.blocks)))
        sides.letter.append(part)
    return sides


def _comments(blocks: Sequence[Block]) -> list[Block]:
    return [
        replace(block, follows_answer=not place or blocks[place - 1].role is Role.ANSWER)
        for place, block in enumerate(blocks)
        if block.role is Role.COMMENT
    ]


def _first_exchange(blocks: Sequence[Block]) -> int:
    """Where the first answered comment starts, after the letter's opening words."""
    for place, block in enumerate(blocks):
        is_long = block.tag or len(block.text.split()) >= _FEWEST_WORDS_IN_A_COMMENT
        is_comment = block.role is Role.COMMENT and voice_of(block.text) is not Role.ANSWER
        if is_long and is_comment and any(each.role is Role.ANSWER for each in blocks[place:]):
            return place
    return len(blocks)


def _add_threads(
    into: Correspondence, reviews: Sequence[Review], sides: _Sides, document: Document
) -> None:
    quotables = [Quotable(review) for review in reviews]
    if sides.is_marked:
        matches = own_parts(sides.letter, reviews)
    else:
        mark_by_reviews(sides.letter, quotables)
        matches = match_parts(sides.letter, quotables)
    for name in dict.fromkeys(matches.strangers):
        into.problems.append(
            f"The letter has a part for {name}, but no review of that name was found. Head that "
            f'review "{name}" on a line of its own.'
        )
    answers = [b for b in matches.general if b.role is not Role.COMMENT and b.kind is Kind.TEXT]
    general = joined(matches.general)[0] if content_of(answers) is Content.WORDS else None
    shared = Record(general_response=general, forum=document.path.stem, title=document.title)
    for place, quotable in enumerate(quotables):
        review = quotable.review
        if review.comments:
            into.threads.append(_thread(quotable, matches, place, shared))
        elif review.key not in (EDITOR, None) and review.blocks:
            into.notes.append(f"{review.name} has only scores or headings, and no comment.")
        elif review.key not in (EDITOR, None):
            into.problems.append(f"No comment of {review.name} was found, so none was checked.")


def _thread(review: Quotable, matches: Matches, place: int, shared: Record) -> Thread:
    blocks, found = matches.own.get(place, []), matches.how.get(place)
    rebuttal, spans = joined(blocks)
    name, text = review.review.name, review.review.text
    record = replace(
        shared, id=f"{shared.forum}: {name}", reviewer=name, review=text, rebuttal=rebuttal or None
    )
    quotes = [span for block, span in zip(blocks, spans, strict=True) if block.role is Role.COMMENT]
    sentences = sentences_of([block for block in blocks if block.kind is Kind.TEXT])
    is_placeholder = not quotes and holds_placeholder(sentences) and answers_nothing(sentences)
    replies = replies_of(review, blocks, spans)
    if blocks and all(each.role is Role.COMMENT or each.kind is Kind.HEADING for each in blocks):
        found = None
    without_part = bool(found) and review.review.key == EDITOR and place in matches.without_part
    return Thread(review.review, record, found, replies, quotes, is_placeholder, without_part)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
