"""Groups notes by forum on disk, since a dump can be in any order and larger than memory."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from itertools import groupby
from operator import attrgetter

from mlmc.readers.omissions import Omissions, Reason
from mlmc.readers.openreview.kinds import Kind
from mlmc.readers.openreview.notes import Note, Origin
from mlmc.readers.openreview.privacy import Audience
from mlmc.readers.record_file import no_room

_PLAIN_FIELDS = [f.name for f in fields(Note) if f.name not in ("kind", "origin", "audience")]
_values = attrgetter(*_PLAIN_FIELDS)

_INSERT_NEW = "INSERT OR IGNORE INTO notes VALUES (?, ?, ?, ?, ?, ?)"
# Of two copies of a note, one that is no revision wins, then the later edit, then the fuller copy.
_INSERT_COPY = """
    INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
    SET (forum, replyto, origin, modified, note)
        = (excluded.forum, excluded.replyto, excluded.origin, excluded.modified, excluded.note)
    WHERE (excluded.origin, excluded.modified, length(excluded.note), excluded.note)
        > (origin, modified, length(note), note)
"""
# Some dumps leave the forum out. UNION, unlike UNION ALL, ends at a cycle.
_INHERIT_FORUMS = """
    CREATE INDEX IF NOT EXISTS by_parent ON notes (replyto);
    CREATE TEMP TABLE inherited (id TEXT PRIMARY KEY, forum TEXT);
    WITH RECURSIVE known (id, forum) AS (
        SELECT id, forum FROM notes WHERE forum IS NOT NULL
        UNION SELECT forum, forum FROM notes WHERE forum IS NOT NULL
        UNION SELECT notes.id, known.forum FROM known JOIN notes ON notes.replyto = known.id
        WHERE notes.forum IS NULL
    ) INSERT OR IGNORE INTO inherited SELECT * FROM known;
    UPDATE notes SET forum = (SELECT forum FROM inherited WHERE inherited.id = notes.id)
    WHERE forum IS NULL;
"""


class NoteStore:
    def __init__(self, notes: Iterable[Note], left_out: Omissions | None = None) -> None:
        # With no name, SQLite uses a temporary file that is gone even after a kill.
        self._database = database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, database.close)
        with _explained():
            database.executescript("""
                PRAGMA page_size = 16384;
                PRAGMA journal_mode = OFF;
                CREATE TABLE notes (
                    id TEXT PRIMARY KEY, forum TEXT, replyto TEXT, origin, modified, note
                );
            """)
            for note in notes:
                place = note.id, note.forum, note.replyto
                row = *place, int(note.origin), note.modified, _packed(note)
                if database.execute(_INSERT_NEW, row).rowcount:
                    continue
                if left_out and note.origin is not Origin.WRAPPING and self._has(note.id):
                    left_out.add(Reason.COPY, f"a copy of note {note.id}")
                database.execute(_INSERT_COPY, row)
            database.execute("CREATE INDEX by_forum ON notes (forum)")
            if database.execute("SELECT 1 FROM notes WHERE forum IS NULL").fetchone():
                database.executescript(_INHERIT_FORUMS)

    def forums(self) -> Iterator[tuple[str | None, list[Note]]]:
        """In order of forum id."""
        with _explained():
            rows = self._database.execute("SELECT forum, note FROM notes ORDER BY forum")
            for forum, group in groupby(rows, key=lambda row: row[0]):
                yield forum, [_unpacked(note) for _, note in group]

    def _has(self, id: str) -> bool:
        query = "SELECT 1 FROM notes WHERE id = ? AND origin > ?"
        return self._database.execute(query, (id, Origin.WRAPPING)).fetchone() is not None


def _packed(note: Note) -> bytes:
    """As plain values, which pickle handles three times as fast as instances of classes."""
    return pickle.dumps((_values(note), note.kind.value, int(note.origin), tuple(note.audience)))


def _unpacked(data: bytes) -> Note:
    values, kind, origin, audience = pickle.loads(data)
    plain = dict(zip(_PLAIN_FIELDS, values, strict=True))
    return Note(kind=Kind(kind), origin=Origin(origin), audience=Audience(*audience), **plain)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise no_room("sort the notes", error, "the unpacked notes") from error
