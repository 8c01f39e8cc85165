"""The comments that the layout of a letter shows to be open, whatever a model finds."""

from collections.abc import Iterator
from enum import Enum
from itertools import groupby
from typing import NamedTuple

from mlmc.readers.documents.asking import plainly_asks
from mlmc.readers.documents.headings import EDITOR
from mlmc.readers.documents.labels import Listing, marker_of, unlabelled
from mlmc.readers.documents.letters import Thread
from mlmc.readers.documents.replies import Content
from mlmc.readers.documents.reviews import Comment, Offsets, overlap


class Lack(Enum):
    """Each value is the finding's message."""

    PLACEHOLDER = "The letter has only a placeholder for this comment."
    NOTHING_UNDER = "The letter quotes this comment, and has no reply under it."
    NOT_QUOTED = "The letter quotes this reviewer's other comments, but not this one."
    REQUEST = "This asks for something, and no answer to it was found."


class Gap(NamedTuple):
    offsets: Offsets  # in the review
    lack: Lack


def gaps_of(thread: Thread) -> Iterator[Gap]:
    review = thread.review
    for reply in thread.replies:
        for comment, group in groupby(reply.quoted, lambda span: review.comment_at(*span)):
            starts, ends = zip(*group, strict=True)
            # A summary that was quoted along with the first comment has no place of its own.
            if comment is None or (comment.is_opening and reply.quoted[-1][0] >= comment.end):
                continue
            if reply.content is Content.PLACEHOLDER:
                yield Gap((min(starts), max(ends)), Lack.PLACEHOLDER)
            elif reply.content is Content.NOTHING and is_listed(comment, reply.tag):
                yield Gap((min(starts), max(ends)), Lack.NOTHING_UNDER)
    if thread.is_placeholder:
        asking = [each for each in review.comments if not each.is_opening] or review.comments
        yield from (Gap((each.start, each.end), Lack.PLACEHOLDER) for each in asking)
    yield from (Gap((each.start, each.end), Lack.NOT_QUOTED) for each in _skipped(thread))
    yield from (Gap(offsets, Lack.REQUEST) for offsets in _unquoted_requests(thread))


def is_listed(comment: Comment, tag: str | None) -> bool:
    """Whether the reviewer or the letter numbers a comment. Others may be mere remarks."""
    is_numbered = comment.marker is not None and comment.marker.listing is Listing.NUMBER
    return not comment.is_opening and (is_numbered or tag is not None)


def _unquoted_requests(thread: Thread) -> Iterator[Offsets]:
    """The paragraphs that plainly ask for something, and that stand above no reply."""
    review = thread.review
    replied = [span for each in thread.replies if each.answer for span in each.quoted]
    for comment in review.comments if thread.found else ():
        # A summary's questions are the paper's own, and an editor's "please" is mostly routine.
        if comment.is_opening or (review.key == EDITOR and not is_listed(comment, None)):
            continue
        for place in comment.places:
            span, text = review.spans[place], unlabelled(review.blocks[place].text)
            marker = marker_of(text)
            asks = plainly_asks(text.removeprefix(marker.text).lstrip() if marker else text)
            if span and asks and not any(overlap(span, each) for each in replied):
                yield span


def _skipped(thread: Thread) -> list[Comment]:
    """The numbered comments that are missing from a letter that quotes most of them."""
    replies = thread.replies
    # A quote that was not found in the review may be the missing comment, reworded.
    is_reworded = any(not each.quoted and each.content is Content.WORDS for each in replies)
    if is_reworded or not thread.quotes:
        return []
    tag = next((each.tag for each in replies if each.tag), None)
    listed = [comment for comment in thread.review.comments if is_listed(comment, tag)]
    quoted = [span for each in replies for span in each.quoted]
    missing = [c for c in listed if not any(overlap((c.start, c.end), span) for span in quoted)]
    return missing if 2 * len(missing) <= len(listed) else []
