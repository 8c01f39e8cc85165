"""Counts each note, field and file that a reader leaves out, by reason."""

import logging
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from mlmc.console import log


class Reason(StrEnum):
    """Each value is a line of the summary."""

    CONFIDENTIAL_NOTE = "private notes: the invitation is confidential"
    HIDDEN_FROM_REVIEWER = "private notes: by the authors, and the reviewer cannot read them"
    HIDDEN_FROM_AUTHORS = "private notes: the authors cannot read them"
    PRIVATE_FIELD = "private fields, meant for chairs only"
    COURTESY = "thank-you notes and reminders"
    LATER_ROUND = "authors' notes of a later round, or to someone else"
    REVIEWER_COMMENT = "reviewers' comments"
    OTHER_COMMENT = "comments by chairs and others"
    DECISION = "decisions and meta-reviews"
    TITLE = "titles that say more than their note: a title is not searched for answers"
    EMPTY = "notes with no text"
    DELETED = "deleted notes"
    COPY = "further copies and revisions of a note"
    ORPHAN = "orphan notes, whose review or forum is not in the input"
    UNREVIEWED = "notes on papers with no review in the input"
    FORM_FIELD = "fields that are scores or form questions"
    UNCHOSEN_FIELD = "fields that --review-column does not name"
    JUNK_ROW = "rows that are not notes or papers"
    SHEET = "sheets that are hidden or hold something else"
    SIDE_FILE = "files that hold no reviews"
    OTHER_FILE = "files of other kinds in a folder"


class Omissions:
    """Names are logged as they come, at level DEBUG, so that memory stays bounded."""

    def __init__(self, named: bool = False) -> None:
        self.counts: Counter[Reason] = Counter()
        self._named = named

    def add(self, reason: Reason, name: str) -> None:
        """`name` says which note, field or file it was, and never quotes its text."""
        self.counts[reason] += 1
        if self._named and log.isEnabledFor(logging.DEBUG):
            log.debug(f"Left out {name} ({reason}).")

    def lines(self) -> list[str]:
        """For a command's summary. There are none if nothing was left out."""
        lines = [f"{self.counts[each]:>10,}  {each}" for each in Reason if self.counts[each]]
        return ["Left out of the input (--verbose names each):", *lines] if lines else []


def skipped_notice(files: Sequence[Path], sought: str) -> str:
    names = ", ".join(map(str, files[:3])) + f" and {len(files) - 3:,} more" * (len(files) > 3)
    return f"Skipped {names}: found no {sought} there."
