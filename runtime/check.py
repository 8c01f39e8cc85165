"""Checks a response letter against its reviews."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mlmc.console import excerpt
from mlmc.errors import InputError
from mlmc.readers.documents.files.opening import read_document
from mlmc.readers.documents.letters import Correspondence, Thread, in_one_file, with_response
from mlmc.readers.documents.replies import Content, holds_placeholder
from mlmc.readers.documents.reviews import overlap
from mlmc.runtime.check_layout import is_listed
from mlmc.runtime.check_points import checked_review
from mlmc.runtime.check_result import Check, CheckedReview, Problem
from mlmc.runtime.extraction import extract
from mlmc.runtime.pipeline import Pipeline
from mlmc.text.limits import MAX_SENTENCES
from mlmc.text.sentences import sentence_bounds

_BLANK = re.compile(r"\bXX+\b|(?<=[ (~])\?\?")  # the second is LaTeX's unresolved reference
_ATTACHMENT = re.compile(
    r"\b(?:attached|annotated) (?:\w+ )?(?:pdf|file|document|manuscript)\b", re.I
)


def read_correspondence(files: Sequence[Path], response: Path | None) -> Correspondence:
    """Without `response`, each file holds both sides."""
    if not files:
        raise InputError("There is nothing to check. Name the file that holds the reviews.")
    documents = [read_document(path) for path in dict.fromkeys(files)]
    if response is None:
        parts = [in_one_file(document) for document in documents]
    else:
        parts = [with_response(documents, read_document(response))]
    whole = Correspondence()
    for part, document in zip(parts, documents, strict=False):
        if not part.threads:
            raise InputError(
                f"Found no reviewer's comment in {document.path}. Name the file that holds the "
                "reviews, and give the letter with --response."
            )
        if response is None and not any(t.found or t.record.general_response for t in part.threads):
            part.problems.append(
                f"Found no answers in {document.path}. Give the letter with --response, or start "
                'each answer with "Response:".'
            )
        for thread in part.threads:
            name = f"{document.path.name}: {thread.review.name}"
            renamed = replace(thread, review=replace(thread.review, name=name))
            whole.threads.append(renamed if len(parts) > 1 else thread)
        whole.notes += part.notes
        whole.problems += part.problems
    return whole


def check_letter(pipeline: Pipeline, correspondence: Correspondence) -> Check:
    threads = correspondence.threads
    records = [replace(thread.record, row=row) for row, thread in enumerate(threads)]
    restore = pipeline.host.config.restores_layout
    reviews = [
        checked_review(thread, extraction, restore)
        for thread, extraction in zip(threads, extract(pipeline, records), strict=True)
    ]
    notes = list(correspondence.notes)
    problems = [Problem(message) for message in correspondence.problems]
    for thread, review in zip(threads, reviews, strict=True):
        problems += _problems(thread, review)
        notes += [*_notes(thread), *_unchecked(thread, review)]
    if not problems and not any(review.points for review in reviews):
        problems.append(Problem("No point was found in the reviews, so nothing was checked."))
    return Check(reviews, notes, problems)


def _problems(thread: Thread, review: CheckedReview) -> Iterator[Problem]:
    name = review.reviewer
    for finding, _ in review.others:
        if finding.status == "error":
            yield Problem(f"{name} could not be checked. {finding.message}", name)
    if thread.found is None:
        yield Problem(f"No part of the letter was found for {name}.", name)
    for reply in thread.replies:
        if reply.content is Content.PLACEHOLDER and not reply.quoted and not thread.is_placeholder:
            place = excerpt(reply.opening, 60)
            yield Problem(f'The part for {name} has a placeholder at "{place}".', name)


def _unchecked(thread: Thread, review: CheckedReview) -> Iterator[str]:
    """The numbered comments about which neither the model nor the layout says anything."""
    seen = [span for reply in thread.replies for span in reply.quoted]
    seen += [(f.review_start or 0, f.review_end or 0) for p in review.points for f in p.findings]
    labels = [
        comment.label
        for comment in thread.review.comments
        if is_listed(comment, None)
        and not any(overlap((comment.start, comment.end), span) for span in seen)
    ]
    if labels:
        yield f"{review.reviewer}: not checked, as no point was found there: {', '.join(labels)}"


def _notes(thread: Thread) -> Iterator[str]:
    name = thread.review.name
    if _ATTACHMENT.search(thread.review.text):
        yield f"{name} mentions an attachment. Name that file too, or its comments go unchecked."
    if thread.is_editor_without_part:
        yield f"{name} has no part of the letter. Read the editor's requests yourself."
    answered = [reply for reply in thread.replies if reply.content is Content.WORDS]
    if unknown := sum(not reply.quoted for reply in answered):
        yield f"{name}: {unknown} of the letter's quotes could not be found in the review."
    for reply in answered:
        text = str(thread.record.rebuttal)[slice(*reply.answer or (0, 0))]
        sentences = [text[a:b] for a, b in sentence_bounds(text, MAX_SENTENCES)]
        if holds_placeholder(sentences) or _BLANK.search(text):
            place = reply.tag or f'"{excerpt(reply.opening, 40)}"'
            yield f"{name}: the answer to {place} still holds a placeholder."
