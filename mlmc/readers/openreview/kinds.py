"""Tells what a note is, from its invitations, its signature and its fields."""

import re
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any

from mlmc.readers.formats.columns import plain_name
from mlmc.readers.openreview.forms import PROSE_FIELDS
from mlmc.readers.openreview.privacy import is_authors_group, is_confidential

_REVIEW = re.compile(r"(?:\w+_)?review_?\d*")
_NOT_REVIEW = re.compile(
    r"meta|ethic|public|chair|volunteer|solicit|to_review"
    r"|(?:^|_)(?:s?ac|ae|pre|desk|post|flag|under|rate|report|request|decline|withdraw)_"
)
_DECISION = re.compile(r"decision|meta_?review(?:$|\d)|^acceptance$")
_REBUTTAL = re.compile(r"(?:author_|official_)?rebuttal|author_response")
_OFFICIAL = re.compile(r"reviewer|chair|editor|committee", re.IGNORECASE)
_CHAIR = re.compile(r"chair|editor|meta", re.IGNORECASE)
# In 2017 the name of an invitation had several parts, as in `paper1/meta/review`.
_CHAIRS_PART = re.compile(r"/(meta|ac)/(?=review$)", re.IGNORECASE)


class Kind(Enum):
    SUBMISSION = "submission"
    REVIEW = "review"
    DECISION = "decision or meta-review"
    AUTHOR_COMMENT = "author comment"
    COMMENT = "comment"


def endings_of(invitations: Sequence[str]) -> tuple[str, ...]:
    """Venues and years name their invitations differently, but end them alike."""
    return tuple(ending for ending in map(_ending, invitations) if ending != "edit")


@lru_cache(maxsize=4096)
def _ending(invitation: str) -> str:
    return plain_name(_CHAIRS_PART.sub("/meta_", invitation).rpartition("/")[2])


def reply_kind(signature: str, endings: Sequence[str], content: Mapping[str, Any]) -> Kind:
    """The kind of a note that is not a submission."""
    if any("withdraw" in ending for ending in endings) and not any(map(_is_review, endings)):
        return Kind.COMMENT
    if is_authors_group(signature):
        return Kind.AUTHOR_COMMENT
    if any(map(_is_review, endings)):
        return Kind.REVIEW
    is_decision = any(map(_DECISION.search, endings or content))
    has_form = any(name in content for name in ("review", "main_review", "weaknesses")) or (
        "rating" in content and any(name in content for name in PROSE_FIELDS)
    )
    if not endings and has_form and "metareview" not in content and not _CHAIR.search(signature):
        return Kind.REVIEW
    is_rebuttal = "rebuttal" in content or any(map(_REBUTTAL.fullmatch, endings))
    if is_rebuttal and not _OFFICIAL.search(signature):
        return Kind.AUTHOR_COMMENT
    return Kind.DECISION if is_decision and not is_confidential(endings) else Kind.COMMENT


@lru_cache(maxsize=4096)
def _is_review(ending: str) -> bool:
    is_named_so = _REVIEW.fullmatch(ending) and not _NOT_REVIEW.search(ending)
    return bool(is_named_so) and not is_confidential([ending])
