"""Which fields of a review form are the review, and how they are joined."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from mlmc.readers.formats.cells import as_label, as_text
from mlmc.readers.formats.columns import plain_name
from mlmc.readers.omissions import Omissions, Reason
from mlmc.readers.openreview.privacy import is_private_name
from mlmc.readers.record import ReadOptions, Section, join_sections

# In reading order, which JSON and Parquet writers do not keep.
PROSE_FIELDS = (
    *("summary", "summary_of_the_paper", "paper_summary", "summary_of_contributions"),
    *("summary_and_contributions", "paper_topic_and_main_contributions"),
    *("review", "main_review", "review_text", "text"),
    *("claims_and_evidence", "methods_and_evaluation_criteria", "theoretical_claims"),
    *("experimental_designs_or_analyses", "essential_references_not_discussed"),
    *("strengths", "strength", "summary_of_strengths", "reasons_to_accept"),
    *("strengths_and_weaknesses", "strength_and_weaknesses", "other_strengths_and_weaknesses"),
    *("weaknesses", "weakness", "summary_of_weaknesses", "reasons_to_reject"),
    *("clarity_quality_novelty_and_reproducibility", "requested_changes"),
    *("questions", "questions_for_the_authors", "questions_for_authors", "questions_to_authors"),
    *("comments_suggestions_and_typos", "other_comments_or_suggestions", "additional_feedback"),
    *("limitations", "limitations_and_societal_impact", "summary_of_the_review"),
)
RATING_FIELDS = (
    *("rating", "recommendation", "overall_recommendation", "overall_rating"),
    *("overall_assessment", "overall_score", "score", "final_rating", "preliminary_rating"),
)
_NUMBERED_RATING = re.compile(r"q\d+_overall_(?:score|rating|recommendation)")
_COMMENT_FIELDS = ("rebuttal", "comment", "response", "reply", "author_response", "answer", "text")

_NOT_PROSE = re.compile(
    r"(?:^|_)(?:id|title|rating|score|confidence|recommendation|decision|ethics|ethical|conduct"
    r"|assessment|experience|expertise|acknowledge?ments?|confirmation|flag|confidential|reviewer"
    r"|rebuttals?|responses?|reply|replies|abstract|url|link|pdf|date|venue|justification)(?:_|$)"
)
_CHOICE = re.compile(r"\s*-?\d+(?:\.\d+)?(?:\s*[:=]| -| [a-z]+\s*$|\s*$)")
_YES_OR_NO = re.compile(r"\s*(?:yes|no|n/?a|none|true|false|-?[\d.]+)\W*", re.IGNORECASE)
_OPENS_WITH_YES_OR_NO = re.compile(r"\s*(?:yes|no|n/a)\s*[,.:(-]", re.IGNORECASE)
_ASKS_FOR_POINTS = re.compile(
    r"question|weakness|shortcoming|criticism|(?:for|in|during)_(?:the_)?(?:rebuttal|response)$"
    r"|(?:^|_)(?:cons|flaws|drawbacks|negatives|(?:weak|negative)_(?:points|aspects))$"
)
_ASKS_FOR_PROSE = re.compile(
    r"concern|comments|suggest|limitation|improve|strength|summary|typos"
    r"|(?:^|_)(?:pros|issues|problems|remarks|feedback)$"
)
_MORE_OF_AN_ANSWER = re.compile(
    r"^(?:answer|response|reply|rebuttal)s?_?(?:to_|\d|part|cont)|(?:^|_)changes(?:_|$)"
)
# These hold no part of the review as the authors first saw it, whatever their text looks like.
_NEVER_PROSE = re.compile(
    r"(?:^|_)(?:id|title|abstract|url|link|pdf|date|venue|decision|metareview|meta_review)$"
    r"|^(?:authors?_)?(?:rebuttal|response|repl[yi]|answer)(?!_questions)|^(?:post|final|after)_"
)
# Short answers under these names are picked from a list, or describe the paper.
_FORM_QUESTION = re.compile(
    r"knowledge|guess|identity|certif|agree|consent|licen[cs]e|policy|llm|checklist|anonym|conflict"
    r"|matching|compl(?:y|iance)|award|nominat|(?:^|_)(?:type|track|area|keywords|tl_?dr|bibtex"
    r"|authors?|writer|name|email|other_keys|status|time|comment)$"
)
_QUESTION = re.compile(r"[\w)$]\?(?:\s|$)")
# A field that no known form has is prose if it is longer than the answers of a drop-down list.
_SHORTEST_PROSE = 200


def join_fields(fields: Iterable[tuple[str, str | None]]) -> tuple[str | None, Sequence[Section]]:
    """Each under its heading. A field that is the whole review needs none."""
    filled = [(name, text) for name, text in fields if text and not text.isspace()]
    if len(filled) == 1 and plain_name(filled[0][0]) in (
        "review",
        "review_text",
        "text",
        "comment",
    ):
        return join_sections(filled)
    return join_sections((name, f"{_heading(name)}:\n{text}") for name, text in filled)


def prose_fields(
    form: Mapping[str, Any], chosen: Sequence[str] = ()
) -> list[tuple[str, str | None]]:
    """The `chosen` fields, or else all but ratings and form questions. Names are plain."""
    if chosen:
        names = [plain_name(name) for name in chosen]
    else:
        names = [name for name in PROSE_FIELDS if name in form]
        names += sorted(name for name in form if name not in names and _is_prose(name, form[name]))
        names = [name for name in names if _is_text(form[name]) and not _is_tick(name, form[name])]
        # Some venues give a review as a comment. Beside real fields, that is a later addition.
        if not names and _is_text(form.get("comment")):
            names = ["comment"]
    return [(name, as_text(form.get(name), name)) for name in names]


def comment_fields(form: Mapping[str, Any]) -> list[str]:
    """The names of the fields that hold what a comment says."""
    texts = {name: cell for name, cell in form.items() if isinstance(cell, str) and cell.strip()}
    others = sorted(name for name in texts if not name.endswith(("id", "title", "pdf", "date")))
    more = [name for name in others if _is_named(_MORE_OF_AN_ANSWER, name) and " " in texts[name]]
    if usual := [name for name in _COMMENT_FIELDS if name in texts]:
        return usual + more
    return [
        name
        for name in others
        if name in more
        or _is_prose(name, texts[name])
        or any(part in name for part in _COMMENT_FIELDS[:5])
    ]


def count_unused(
    form: Mapping[str, Any],
    used: Sequence[Section],
    options: ReadOptions,
    owner: str,
    left_out: Omissions,
) -> None:
    """Count the fields of a review that are in neither its text nor a column of the output."""
    written = {*(section.name for section in used), *map(plain_name, options.keep)}
    written.add(_rating_field(form))
    prose = dict(prose_fields(form)) if options.review_columns else {}
    for name in form:
        if name not in written:
            reason = Reason.UNCHOSEN_FIELD if name in prose else Reason.FORM_FIELD
            left_out.add(reason, f"field {name} of {owner}")


def rating_of(form: Mapping[str, Any]) -> str | None:
    name = _rating_field(form)
    return as_label(form[name]) if name else None


@lru_cache(maxsize=4096)
def asks_for_points(name: str) -> bool:
    """Whether a field's name asks for questions or weaknesses."""
    return _ASKS_FOR_POINTS.search(name) is not None


def _rating_field(form: Mapping[str, Any]) -> str | None:
    names = (*RATING_FIELDS, *filter(_NUMBERED_RATING.fullmatch, form))
    return next((name for name in names if as_label(form.get(name))), None)


def _is_text(value: Any) -> bool:
    parts = value if isinstance(value, list) else [value]
    return any(parts) and all(part is None or isinstance(part, str) for part in parts)


def _is_tick(name: str, value: Any) -> bool:
    """At ICML this field is free text, and at TMLR it is a choice of Yes and No."""
    return name == "claims_and_evidence" and value in ("Yes", "No")


def _is_prose(name: str, value: Any) -> bool:
    """Whether a field that no known form has is part of the review. In doubt, it is."""
    if is_private_name(name) or _is_named(_NEVER_PROSE, name):
        return False
    if asks_for_points(name):
        return _is_text(value) and not _YES_OR_NO.fullmatch(as_text(value, name) or "")
    if not isinstance(value, str):
        # Under any other name, a list holds the boxes that were ticked.
        is_asked_for = _is_named(_ASKS_FOR_PROSE, name) and not _is_named(_NOT_PROSE, name)
        return is_asked_for and _is_text(value)
    text = value.strip()
    if _QUESTION.search(text):
        return True
    if _is_named(_NOT_PROSE, name) or (_CHOICE.match(text) and "\n" not in text):
        return False
    if len(value) >= _SHORTEST_PROSE or "\n" in text:
        return True
    if _is_named(_FORM_QUESTION, name) and not _is_named(_ASKS_FOR_PROSE, name):
        return False
    if _is_named(_ASKS_FOR_PROSE, name):
        return not _YES_OR_NO.fullmatch(text)
    is_sentence = len(text.split()) >= (3 if text.endswith((".", "!")) else 6)
    return is_sentence and not _OPENS_WITH_YES_OR_NO.match(text)


@lru_cache(maxsize=4096)  # every note of a venue has the same few fields
def _is_named(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.search(name) is not None


def _heading(name: str) -> str:
    words = name.replace("_", " ").strip().rstrip(":")
    return words[:1].upper() + words[1:]
