"""A document that holds both sides, as an input of `batch`, `convert` and `report`."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from mlmc.errors import InputError
from mlmc.readers.documents.files.opening import read_document
from mlmc.readers.omissions import Omissions, Reason
from mlmc.readers.record import ReadOptions, Record
from mlmc.readers.record_file import RecordFile


class DocumentSource:
    """Its records wait in `kept`, so that a folder of any size fits in memory."""

    threaded = True

    def __init__(self, path: Path, kept: RecordFile) -> None:
        # These compile many patterns, which would slow the start of every job on a table.
        from mlmc.readers.documents.headings import EDITOR
        from mlmc.readers.documents.letters import in_one_file

        self._path, self._kept = path, kept
        document = read_document(path)
        found = in_one_file(document)
        self.notices = [each if str(path) in each else f"{path}: {each}" for each in found.problems]
        # Any text can be taken for one review with no reply, so more than that is needed.
        self.holds_reviews = any(
            thread.found or thread.review.key not in (None, EDITOR) or document.response is not None
            for thread in found.threads
        )
        threads = found.threads if self.holds_reviews else ()
        self._form_paragraphs = [thread.review.spans.count(None) for thread in threads]
        self._start = kept.end
        for thread in threads:
            kept.add(thread.record)
        self._end = kept.end

    def check_options(self, options: ReadOptions) -> None:
        if any(options.settings.values()):
            raise InputError(
                f"{self._path} is a document, which has no columns or lists of sentences. Leave "
                "out --keep, --presplit and the flags that name columns."
            )

    def kept_type(self, name: str) -> pa.DataType:
        return pa.string()

    def records(self, left_out: Omissions) -> Iterator[Record]:
        records = self._kept.between(self._start, self._end)
        for record, form_paragraphs in zip(records, self._form_paragraphs, strict=True):
            for _ in range(form_paragraphs):
                left_out.add(Reason.FORM_FIELD, f"a paragraph of {record.id}")
            yield record
