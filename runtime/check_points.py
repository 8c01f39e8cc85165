"""A verdict on each point, from the model's findings and from the layout of the letter.

A model may overlook a comment, or take a neighbour's answer for its own. Where the layout shows
plainly that a comment has an answer or has none, the layout decides, and the message says so.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

from mlmc.model.findings import Finding, Status, is_likely_open, locate
from mlmc.model.general_response import AnswerSource, Sourced
from mlmc.readers.documents.labels import unlabelled
from mlmc.readers.documents.letters import Thread
from mlmc.readers.documents.replies import Content, Reply
from mlmc.readers.documents.reviews import Offsets, overlap
from mlmc.runtime.check_layout import Gap, Lack, gaps_of, is_listed
from mlmc.runtime.check_result import CheckedPoint, CheckedReview, Verdict
from mlmc.runtime.extraction import Extraction
from mlmc.text.filler import answers_nothing
from mlmc.text.passage import Passage
from mlmc.text.spans import Span

NO_PART = "No part of the letter was found for this reviewer."
BY_LAYOUT = "Paired because the answer stands under a quote of this comment."

_Point = list[Sourced]  # one for each answer, or one that says that there is none


def checked_review(thread: Thread, extraction: Extraction, restore: bool) -> CheckedReview:
    """`restore` is the model's way of splitting sentences, which the findings are numbered by."""
    record = extraction.record
    points: list[CheckedPoint] = []
    others = list(extraction.sourced)
    if others[0].finding.status != "error":
        judge = _Judge(thread, extraction.sourced, restore)
        points = judge.points()
        others = judge.unmatched_answers(points)
        if not points:
            has_reply = record.rebuttal or record.general_response
            status: Status = "no_points" if has_reply else "no_rebuttal"
            others.insert(0, _direct(Finding(status=status)))
    review = thread.review
    return CheckedReview(review.name, record, len(review.comments), thread.found, points, others)


class _Judge:
    def __init__(self, thread: Thread, sourced: Sequence[Sourced], restore: bool) -> None:
        self._thread = thread
        self._review = Passage.of(thread.record.review, restore=restore)
        self._rebuttal = Passage.of(thread.record.rebuttal, restore=restore)
        self._answers = [
            each.finding
            for each in sourced
            if each.source is AnswerSource.REBUTTAL and self._has_own_words(each)
        ]
        points = [
            self._without_empty_answers(list(group))
            for number, group in groupby(sourced, lambda each: each.finding.point)
            if number is not None
        ]
        # A subheading or an editor's greeting needs no answer.
        self._found = [point for point in points if self._in_comment(point) or _is_paired(point)]

    def points(self) -> list[CheckedPoint]:
        judged: list[tuple[_Point, Verdict]] = []
        taken: set[int] = set()  # the sentences of the comments that the layout shows to be open
        for gap in gaps_of(self._thread):
            span = self._review.span_at(*gap.offsets)
            sentences = set(range(span.first, span.last + 1)) if span else set()
            if span and not taken & sentences and not self._is_left_to_model(gap):
                taken |= sentences
                verdict = Verdict.PLACEHOLDER if gap.lack is Lack.PLACEHOLDER else Verdict.NO_REPLY
                judged.append((self._open_point(span, gap.lack), verdict))
        for point in self._found:
            pieces = self._outside(point, taken)
            judged += [self._judged(self._with_answer_under(piece)) for piece in pieces]
        judged.sort(key=lambda pair: _place(pair[0]))
        name = self._thread.review.name
        return [
            CheckedPoint(name, self._label(point), verdict, _changed(point, point=number))
            for number, (point, verdict) in enumerate(judged, 1)
        ]

    def unmatched_answers(self, points: Sequence[CheckedPoint]) -> list[Sourced]:
        used = {
            _answer(finding)
            for point in points
            for finding, source in point.sourced
            if source is AnswerSource.REBUTTAL
        }
        left = {_answer(each): each for each in self._answers if _answer(each) not in used}
        return [
            _direct(Finding(status="unmatched_answer", **_fields(left[key], *_OF_AN_ANSWER)))
            for key in sorted(left)
        ]

    def _has_own_words(self, sourced: Sourced) -> bool:
        """Whether a finding has an answer that is more than quotes, thanks and placeholders."""
        if sourced.source is AnswerSource.GENERAL_RESPONSE:
            return True
        bounds = [each for each in self._rebuttal.bounds if overlap(each, _answer(sourced.finding))]
        own = [each for each in bounds if not any(overlap(each, q) for q in self._thread.quotes)]
        return not answers_nothing([unlabelled(self._rebuttal.text[a:b]) for a, b in own])

    def _without_empty_answers(self, point: _Point) -> _Point:
        if not _is_paired(point):
            return point
        # The open score counted on the answers, so it goes with the last of them.
        alone = Finding(status="no_answer_found", **_fields(point[0].finding, *_OF_A_POINT))
        kept = [each for each in point if self._has_own_words(each) and self._is_related(each)]
        return kept or [_direct(alone)]

    def _is_related(self, sourced: Sourced) -> bool:
        """An answer that was written for a reviewer must share a word with the editor's request."""
        finding, review = sourced.finding, self._thread.review
        comment = review.comment_at(*_place([sourced]))
        if not (self._thread.is_editor_without_part and comment and is_listed(comment, None)):
            return True
        return bool(_stems(finding.review_text) & _stems(finding.rebuttal_text))

    def _in_comment(self, point: _Point) -> bool:
        return self._thread.review.comment_at(*_place(point)) is not None

    def _within(self, offsets: Offsets) -> list[_Point]:
        return [point for point in self._found if overlap(_place(point), offsets)]

    def _is_left_to_model(self, gap: Gap) -> bool:
        """A request is marked only where the model neither pairs it nor calls it open."""
        if gap.lack is not Lack.REQUEST:
            return self._is_answered_apart(gap)
        verdicts = {self._judged(point)[1] for point in self._within(gap.offsets)}
        return bool(verdicts - {Verdict.PROBABLY_FINE})

    def _is_answered_apart(self, gap: Gap) -> bool:
        """A comment that is not quoted may have its answer in text that is under no other quote."""
        under_quotes = [each.answer for each in self._thread.replies if each.quoted and each.answer]
        return gap.lack is Lack.NOT_QUOTED and any(
            source is AnswerSource.GENERAL_RESPONSE
            or not any(overlap(_answer(finding), each) for each in under_quotes)
            for point in filter(_is_paired, self._within(gap.offsets))
            for finding, source in point
        )

    def _open_point(self, span: Span, lack: Lack) -> _Point:
        kinds = [each[0].finding.point_kind for each in self._within(self._review.offsets(span))]
        finding = Finding(
            status="no_answer_found",
            message=lack.value,
            point_kind=next(iter(kinds), None),
            open_score=1.0,
            **locate("review", self._review, span),
        )
        return [_direct(finding)]

    def _outside(self, point: _Point, taken: set[int]) -> Iterator[_Point]:
        """The stretches of a point that lie outside the open comments."""
        first, last = point[0].finding.review_first or 0, point[0].finding.review_last or 0
        for is_taken, run in groupby(range(first, last + 1), taken.__contains__):
            places = list(run)
            piece = _changed(point, **locate("review", self._review, Span(places[0], places[-1])))
            if not is_taken and (piece == point or self._in_comment(piece)):
                yield piece

    def _with_answer_under(self, point: _Point) -> _Point:
        """Pair a point with the answer under its comment, unless that answer is for another."""
        reply = self._reply_to(point)
        if _is_paired(point) or not reply or not reply.answer or not self._is_for_one(reply):
            return point
        comment = self._thread.review.comment_at(*_place(point))
        is_for_another = any(
            source is AnswerSource.REBUTTAL and overlap(_answer(finding), reply.answer)
            for span in reply.quoted
            for other in self._within(span)
            for finding, source in other
        )
        # Nobody answers a summary sentence by sentence.
        if is_for_another and not (comment and comment.is_opening):
            return point
        answers = [each for each in self._answers if overlap(_answer(each), reply.answer)]
        span = self._rebuttal.span_at(*reply.answer)
        if span is None:
            return point
        answer = locate("rebuttal", self._rebuttal, span)
        finding = Finding(
            status="paired",
            score=1.0,
            open_score=0.0,
            message=BY_LAYOUT,
            **_fields(point[0].finding, *_OF_A_POINT),
            **(_fields(answers[0], *_OF_AN_ANSWER) if answers else answer),
        )
        return [_direct(finding)]

    def _is_for_one(self, reply: Reply) -> bool:
        """Whether there is a real answer under the quote of a single comment."""
        comments = [self._thread.review.comment_at(*span) for span in reply.quoted]
        starts = {each.start for each in comments if each}
        return reply.content is Content.WORDS and len(starts) == 1

    def _reply_to(self, point: _Point) -> Reply | None:
        """The reply that quotes most of a point."""

        def quoted(reply: Reply) -> int:
            return sum(overlap(_place(point), span) for span in reply.quoted)

        return max(filter(quoted, self._thread.replies), key=quoted, default=None)

    def _label(self, point: _Point) -> str:
        reply, comment = self._reply_to(point), self._thread.review.comment_at(*_place(point))
        if reply and reply.tag:
            return reply.tag
        is_tagged = any(each.tag for each in self._thread.replies)
        return "" if comment is None else comment.tag if is_tagged else comment.label

    def _judged(self, point: _Point) -> tuple[_Point, Verdict]:
        first = point[0].finding
        if _is_paired(point):
            is_promised = all(each.finding.answer_action == "promised" for each in point)
            return point, Verdict.PROMISED if is_promised else Verdict.ANSWERED
        if first.status == "no_rebuttal":
            return point, Verdict.NO_REPLY
        if self._thread.found is None:
            return _changed(point, message=NO_PART), Verdict.NO_REPLY
        if first.open_score is None:
            return point, Verdict.UNSCORED
        is_open = is_likely_open(first.status, first.open_score)
        return point, Verdict.LIKELY_OPEN if is_open else Verdict.PROBABLY_FINE


_OF_A_POINT, _OF_AN_ANSWER = ("review_", "point"), ("rebuttal_", "answer_")


def _fields(finding: Finding, *prefixes: str) -> dict[str, Any]:
    return {name: value for name, value in asdict(finding).items() if name.startswith(prefixes)}


def _stems(text: str | None) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W\d]{5,}", (text or "").casefold())}


def _direct(finding: Finding) -> Sourced:
    return Sourced(finding, AnswerSource.REBUTTAL)


def _place(point: _Point) -> Offsets:
    return point[0].finding.review_start or 0, point[0].finding.review_end or 0


def _answer(finding: Finding) -> Offsets:
    return finding.rebuttal_start or 0, finding.rebuttal_end or 0


def _is_paired(point: _Point) -> bool:
    return point[0].finding.status == "paired"


def _changed(point: _Point, /, **changes: Any) -> _Point:
    return [each._replace(finding=replace(each.finding, **changes)) for each in point]
