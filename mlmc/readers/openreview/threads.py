"""Puts the notes of one forum together: each review with its rebuttal and the general response."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from urllib.parse import urlencode

from mlmc.readers.formats.cells import CellError, as_label
from mlmc.readers.formats.columns import plain_name
from mlmc.readers.omissions import Omissions, Reason
from mlmc.readers.openreview.addressing import Addressees
from mlmc.readers.openreview.courtesies import (
    polite_opening,
    says_more_in_title,
    without_courtesies,
)
from mlmc.readers.openreview.forms import (
    comment_fields,
    count_unused,
    join_fields,
    prose_fields,
    rating_of,
)
from mlmc.readers.openreview.kinds import Kind
from mlmc.readers.openreview.notes import Note, Origin
from mlmc.readers.openreview.privacy import Authors, is_anonymous, reviewer
from mlmc.readers.openreview.rating_change import rating_change
from mlmc.readers.openreview.rounds import first_round, in_reading_order, lacks_parts
from mlmc.readers.record import LaterNote, ReadOptions, Record, join_sections

_REPLIES = (Kind.COMMENT, Kind.AUTHOR_COMMENT, Kind.DECISION)
_ID, _CREATED = attrgetter("id"), attrgetter("created")


def permalink(forum: str, note: str) -> str:
    return "https://openreview.net/forum?" + urlencode({"id": forum, "noteId": note})


def reviewer_name(signature: str) -> str | None:
    """ "Reviewer 6VkV" for `Venue/Submission1/Reviewer_6VkV`, as the forum's page shows it."""
    name = signature.rpartition("/")[2]
    if name.startswith("~"):
        name = name[1:].rstrip("0123456789")
    return name.replace("_", " ").strip() or None


def authors_of(*cells: object) -> Authors:
    """From names, profiles and addresses: in lists, in objects, or joined by commas."""
    listed: list[str] = []
    for cell in cells:
        for item in cell if isinstance(cell, list) else [cell]:
            if isinstance(item, dict):
                item = ",".join(
                    str(item.get(key) or "") for key in ("fullname", "username", "name")
                )
            if isinstance(item, str):
                listed += map(str.strip, re.split(r"[,;|]| and ", item))
    return Authors(listed)


class Forum:
    """The result does not depend on the order of the notes.

    A private comment keeps its place in the thread, so that the replies to it are still found.
    Whatever returns a comment's text must go through `_readable`, or check `_privacy`.
    """

    def __init__(self, id: str | None, notes: Sequence[Note]) -> None:
        self._id = id
        self._submission = paper = next((n for n in notes if n.kind is Kind.SUBMISSION), None)
        listed = [cell for name, cell in paper.content.items() if name != "title"] if paper else []
        signer = paper.signature if paper and paper.signature.startswith("~") else ""
        self._authors = authors_of(signer, *listed)
        notes = sorted(map(self._attributed, notes), key=_posting_order)
        self._reviews = [note for note in notes if note.kind is Kind.REVIEW]
        self._comments = [note for note in notes if note.kind in _REPLIES]
        self._addressees = Addressees(review.signature for review in self._reviews)
        self._replies: dict[str | None, list[Note]] = defaultdict(list)
        for note in self._comments:
            self._replies[self._parent(note)].append(note)
        self._used: set[str] = set()
        self._passed_over: dict[str, Reason] = {}
        self._private_fields: set[tuple[str, str]] = set()

    def records(self, options: ReadOptions, left_out: Omissions | None = None) -> Iterator[Record]:
        left_out = left_out or Omissions()
        to_everyone = self._below(self._id, _by_authors)
        # A crawler's `author_rebuttal` column repeats a note, if the dump has that note.
        posted = [note for note in to_everyone if note.origin is not Origin.WRAPPING]
        for review in self._reviews:
            if review.deleted:
                left_out.add(Reason.DELETED, f"note {review.id}")
                continue
            general = in_reading_order(self._answers(posted or to_everyone, review))
            self._used.update(note.id for note in general)
            yield self._record(review, general, options, left_out)
        self._count_comments(left_out)

    def orphans(self) -> int:
        """Comments that lead back to neither a review nor the forum. A cycle never does."""
        return len(self._comments) - len(self._connected)

    def has_named_strangers(self) -> bool:
        """Whether someone who may be an author replies to a review, and no list of authors says."""
        replies = (note for review in self._reviews for note in self._replies.get(review.id, ()))
        return self._submission is None and any(
            note.kind is Kind.COMMENT and "/" not in note.signature for note in replies
        )

    def _record(
        self, whole: Note, general: Sequence[Note], options: ReadOptions, left_out: Omissions
    ) -> Record:
        review = whole.as_read_by(self._authors.include)
        for name in whole.private_fields(self._authors.include):
            left_out.add(Reason.PRIVATE_FIELD, f"field {name} of note {review.id}")
        try:
            text, fields = join_fields(prose_fields(review.content, options.review_columns))
            error = None
        except CellError as fault:
            text, fields, error = None, (), str(fault)
        count_unused(review.content, fields, options, f"note {review.id}", left_out)
        answers = self._rebuttal(review)
        self._used.update(note.id for note in answers)
        rebuttal, notes = join_sections((note.id, note.text) for note in answers)
        general_response, general_notes = join_sections((note.id, note.text) for note in general)
        paper = self._submission
        title = (paper.title if paper else None) or review.columns.get("forum_title")
        values = {**review.columns, **review.content, "title": title, "forum": self._id}
        withheld = (whole.content.keys() | whole.columns.keys()) - values.keys()
        later = self._later_notes(review, answers)
        follow_ups = [note for note in later if not _by_authors(note)]
        return Record(
            id=review.id,
            review=text,
            rebuttal=rebuttal,
            general_response=general_response,
            forum=self._id,
            title=title,
            rating=rating_of(review.content),
            permalink=permalink(self._id, review.id) if self._id else None,
            reviewer=reviewer_name(review.signature),
            decision=self._decision() or review.columns.get("decision") or None,
            rating_change=rating_change(f"{note.title}\n{note.text}" for note in follow_ups),
            rebuttal_incomplete=lacks_parts(answers, list(filter(_by_authors, later))),
            later_notes=tuple(LaterNote(n.id, _by_authors(n), n.text or n.title) for n in later),
            review_fields=fields,
            rebuttal_notes=notes,
            general_response_notes=general_notes,
            kept={name: as_label(values.get(plain_name(name))) for name in options.keep},
            withheld=frozenset(withheld),
            error=error,
        )

    def _rebuttal(self, review: Note) -> list[Note]:
        thread = self._below(review.id, lambda _: True)
        public = self._readable(list(filter(_by_authors, thread)), review)
        first = min((note.created for note in public), default=0)

        def by_reviewer(note: Note) -> bool:
            return note.signature == review.signature and not _by_authors(note)

        def is_on_the_way(note: Note) -> bool:
            # What the reviewer adds before any answer is more of the review, not a follow-up.
            is_no_follow_up = note.created < first or self._privacy(note) is not None
            return _by_authors(note) or (by_reviewer(note) and is_no_follow_up)

        notes = list(filter(_by_authors, self._below(review.id, is_on_the_way)))
        follow_ups = [n.created for n in thread if by_reviewer(n) and not self._privacy(n)]
        answers = self._answers(notes, review)
        opening = polite_opening(answers[:-1])
        return in_reading_order(answers[:opening] + first_round(answers[opening:], follow_ups))

    def _later_notes(self, review: Note, first_round: Sequence[Note]) -> list[Note]:
        """What the reviewer wrote anywhere in the forum, and the authors' further answers."""

        def by_reviewer(note: Note) -> bool:
            return note.kind is Kind.COMMENT and note.signature == review.signature

        def is_between_them(note: Note) -> bool:
            return by_reviewer(note) or _by_authors(note)

        thread = self._below(review.id, is_between_them)
        # A signature that is missing or shared says nothing about notes outside the thread.
        is_unique = sum(each.signature == review.signature for each in self._reviews) == 1
        pool = self._comments if is_unique and review.signature else thread
        own = [n for n in pool if by_reviewer(n) and not n.deleted and not self._privacy(n)]
        thread += (reply for note in own for reply in self._below(note.id, _by_authors))
        shown = {note.id: note.as_read_by(self._authors.include) for note in own}
        by_authors = {note.id: note for note in thread if _by_authors(note)}
        if by_authors.keys() - {note.id for note in first_round}:
            replies = sorted(by_authors.values(), key=_posting_order)
            shown |= {n.id: n for n in without_courtesies(self._readable(replies, review))}
        for note in first_round:
            shown.pop(note.id, None)
        return sorted((n for n in shown.values() if n.text or n.title), key=_posting_order)

    def _decision(self) -> str | None:
        """The latest. Where there is none, some venues release a recommendation instead."""
        notes = [
            note.as_read_by(self._authors.include)
            for note in reversed(self._comments)
            if note.kind is Kind.DECISION and not note.deleted
        ]
        released = [note for note in notes if note.audience.admits(self._authors.include)]
        cells = [note.content.get("decision") for note in notes]
        cells += [note.content.get("recommendation") for note in released]
        return next(filter(None, map(as_label, cells)), None)

    def _answers(self, notes: Sequence[Note], review: Note) -> list[Note]:
        """Those of the authors' notes that this reviewer can read, and that say something."""
        readable = self._readable(notes, review)
        answers = without_courtesies(readable)
        self._passed_over |= {note.id: Reason.COURTESY for note in readable if note.text}
        self._passed_over |= {note.id: Reason.LATER_ROUND for note in answers}
        return answers

    def _readable(self, notes: Sequence[Note], review: Note) -> list[Note]:
        """The authors' notes as this review's writer sees them."""
        reader, readable = reviewer(review.signature), []
        for note in notes:
            if note.confidential or not note.audience.admits(reader):
                self._passed_over.setdefault(note.id, Reason.HIDDEN_FROM_REVIEWER)
            else:
                self._private_fields.update((note.id, name) for name in note.private_fields(reader))
                readable.append(note.as_read_by(reader))
        return readable

    def _privacy(self, note: Note) -> Reason | None:
        """Why a comment is private, whichever review it is read with."""
        if note.kind is Kind.DECISION:
            return None
        if note.confidential:
            return Reason.CONFIDENTIAL_NOTE
        if not _by_authors(note) and not note.audience.admits(self._authors.include):
            return Reason.HIDDEN_FROM_AUTHORS
        # A comment that does not say who wrote it may be the authors'.
        if _by_authors(note) or is_anonymous(note.signature):
            readers = (reviewer(review.signature) for review in self._reviews)
            if self._reviews and not any(map(note.audience.admits, readers)):
                return Reason.HIDDEN_FROM_REVIEWER
        return None

    def _count_comments(self, left_out: Omissions) -> None:
        connected, signatures = self._connected, {review.signature for review in self._reviews}
        for note in self._comments:
            if note.id in self._used:
                for name in note.content.keys() - {"title", *comment_fields(note.content)}:
                    if (note.id, name) not in self._private_fields:
                        left_out.add(Reason.FORM_FIELD, f"field {name} of note {note.id}")
                if says_more_in_title(note.title, note.text):
                    left_out.add(Reason.TITLE, f"the title of note {note.id}")
            else:
                reason = self._privacy(note) or self._reason(note, connected, signatures)
                left_out.add(reason, f"note {note.id}")
        for id, name in sorted(self._private_fields):
            left_out.add(Reason.PRIVATE_FIELD, f"field {name} of note {id}")

    def _reason(self, note: Note, connected: set[str], reviewers: set[str]) -> Reason:
        if note.id not in connected:
            return Reason.ORPHAN
        if note.deleted:
            return Reason.DELETED
        if note.kind is Kind.DECISION:
            return Reason.DECISION
        if not _by_authors(note):
            return Reason.REVIEWER_COMMENT if note.signature in reviewers else Reason.OTHER_COMMENT
        if not self._reviews:
            return Reason.UNREVIEWED
        if note.origin is Origin.WRAPPING:
            return Reason.COPY
        reason = self._passed_over.get(note.id, Reason.LATER_ROUND) if note.text else Reason.EMPTY
        if reason in (Reason.EMPTY, Reason.COURTESY) and says_more_in_title(note.title, note.text):
            return Reason.TITLE
        return reason

    @cached_property
    def _connected(self) -> set[str]:
        roots = [self._id, *(review.id for review in self._reviews)]
        return {note.id for root in roots for note in self._below(root, lambda _: True)}

    def _below(self, root: str | None, admits: Callable[[Note], bool]) -> list[Note]:
        """The comments reached from `root` through admitted ones, in order of posting.

        A comment has one parent and no root is a comment, so this cannot enter a cycle.
        """
        found: list[Note] = []
        parents = [root] if root else []
        while level := [n for each in parents for n in self._replies.get(each, ()) if admits(n)]:
            found += sorted(level, key=_ID)
            parents = [note.id for note in level if note.id != root]
        return sorted(found, key=_CREATED)

    def _attributed(self, note: Note) -> Note:
        """Where submissions were not anonymous, authors sign with their names or profiles.

        In ICLR's first years, their notes to the forum even had the invitation of a review.
        """
        if note.kind not in (Kind.COMMENT, Kind.REVIEW) or "/" in note.signature:
            return note
        is_authors = self._authors.include(note.signature) and not rating_of(note.content)
        return replace(note, kind=Kind.AUTHOR_COMMENT) if is_authors else note

    def _parent(self, note: Note) -> str | None:
        """A note to the forum whose title addresses one reviewer is a reply to that review."""
        if note.replyto != self._id or not _by_authors(note):
            return note.replyto
        place = self._addressees.named_by(note.title)
        return note.replyto if place is None else self._reviews[place].id


def _posting_order(note: Note) -> tuple[float, str]:
    return note.created, note.id


def _by_authors(note: Note) -> bool:
    return note.kind is Kind.AUTHOR_COMMENT
