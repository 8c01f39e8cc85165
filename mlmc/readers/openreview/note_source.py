"""The reviews in dumps of notes."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from mlmc.readers.formats.row import BadRow, Rows
from mlmc.readers.omissions import Omissions, Reason
from mlmc.readers.openreview.dumps import notes_in
from mlmc.readers.openreview.note_store import NoteStore
from mlmc.readers.openreview.notes import Note
from mlmc.readers.openreview.threads import Forum
from mlmc.readers.record import ReadOptions, Record
from mlmc.readers.record_file import RecordFile


class NoteSource:
    """The notes of all files together, since a thread may be spread over several."""

    threaded = True

    def __init__(self, tables: Sequence[Rows], options: ReadOptions, left_out: Omissions) -> None:
        self._options = options
        self.direct_replies_only = False  # whether the dump says that it was fetched so
        # These are known once the records have been read.
        self.orphans = 0
        self.has_named_strangers = False
        notes = (note for table in tables for note in self._notes(table, left_out))
        self._store: NoteStore | RecordFile = NoteStore(notes, left_out)

    def kept_type(self, name: str) -> pa.DataType:
        return pa.string()

    def records(self, left_out: Omissions) -> Iterator[Record]:
        """Only the first whole reading assembles the threads, and counts what they leave out."""
        if isinstance(self._store, RecordFile):
            yield from self._store.between(0, self._store.end)
            return
        orphans, assembled = 0, RecordFile()
        for id, notes in self._store.forums():
            forum = Forum(id, notes)
            orphans += forum.orphans()
            self.has_named_strangers |= forum.has_named_strangers()
            for record in forum.records(self._options, left_out):
                assembled.add(record)
                yield record
        self.orphans, self._store = orphans, assembled

    def why_unanswered(self, left_out: Omissions) -> str:
        """The likeliest cause, when no review has a rebuttal or a general response."""
        counts = left_out.counts
        if not self.direct_replies_only:
            if counts[Reason.CONFIDENTIAL_NOTE] or counts[Reason.HIDDEN_FROM_REVIEWER]:
                return "It has notes that are private, or not yet released to the reviewers."
            if self.has_named_strangers:
                return (
                    "Some replies are signed with a name. Add the submissions to the input, since "
                    "they say who the authors are."
                )
            if self.orphans:
                return "It has replies, but not the notes that they reply to. Add those."
            if counts[Reason.TITLE]:
                return "Some of the authors' notes say something only in their titles."
            if counts[Reason.COURTESY] or counts[Reason.LATER_ROUND] or counts[Reason.EMPTY]:
                return "None of the authors' notes answers a review."
            if counts[Reason.REVIEWER_COMMENT] or counts[Reason.OTHER_COMMENT]:
                return "None of its comments is signed by the authors."
        cause = (
            "It is" if self.direct_replies_only else "Either the authors have not replied, or it is"
        )
        return (
            f"{cause} a dump of direct replies only, and rebuttals are replies to replies: "
            "fetch it with details='replies', not 'directReplies'."
        )

    def _notes(self, table: Rows, left_out: Omissions) -> Iterator[Note]:
        skipped = 0
        for number, row in enumerate(table.rows()):
            notes = list(notes_in(row))
            self.direct_replies_only |= any(note.direct_replies_only for note in notes)
            yield from notes
            if not notes:
                skipped += 1
                place = f"row {number:,} of {table.name}"
                left_out.add(Reason.JUNK_ROW, place)
                if isinstance(row, BadRow) and skipped == 1:
                    table.notices.add(f"{row.problem} It was skipped, as are any others like it.")
