"""Tells what kind of document a file is, and reads it."""

import re
from pathlib import Path

from mlmc.errors import InputError, require_extra
from mlmc.files import format_suffix
from mlmc.readers.documents.blocks import Document
from mlmc.readers.formats.text_file import NotTextError, TextFile

MAX_TEXT_CHARACTERS = 2_000_000
MAX_XML_CHARACTERS = 30_000_000

_MARKDOWN = (".md", ".markdown", ".rmd", ".qmd")
_LATEX = (".tex", ".ltx")
_XML = (".xml", ".nxml", ".jats")
_WORD = (".docx", ".doc", ".odt", ".rtf")
DOCUMENT_SUFFIXES = (".txt", ".pdf", ".eml", *_WORD, *_MARKDOWN, *_LATEX, *_XML)
_TABLES = (
    *(".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".pq", ".arrow", ".feather"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
)


def is_typeset(path: Path) -> bool:
    """Whether a file is a Word document or a PDF, which cannot be read as text."""
    return _start(path).startswith(b"%PDF") or path.suffix.lower() in _WORD


def is_document(path: Path) -> bool:
    """Whether a file is surely no table. Plain text and Markdown may be either."""
    return is_typeset(path) or format_suffix(path) in (".eml", *_LATEX, *_XML)


def may_be_document(path: Path) -> bool:
    return format_suffix(path) not in _TABLES


def read_document(path: Path) -> Document:
    try:
        return _read(path)
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply. Save its text as plain text.") from error


def _read(path: Path) -> Document:
    from mlmc.readers.documents.files.plain import read_plain

    start, suffix = _start(path), format_suffix(path)
    if not may_be_document(path):
        raise InputError(f"{path} is a table, not a letter. Give it to `mlmc batch`.")
    if start.startswith((b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise InputError(
            f"{path} is an old .doc, an RTF or an Outlook file, or has a password. Save it as "
            ".docx without a password, or as plain text."
        )
    if start.startswith(b"PK\x03\x04"):
        require_extra("documents", "Reading Word", "docx")
        from mlmc.readers.documents.files.word import read_word

        return read_word(path)
    if start.lstrip().startswith(b"%PDF"):
        require_extra("documents", "Reading PDF", "pypdfium2")
        from mlmc.readers.documents.files.pdf import read_pdf

        return read_pdf(path)
    if suffix == ".eml":
        return read_plain(path, "", markdown=False)
    text = _text(path, MAX_XML_CHARACTERS)
    if suffix in _XML or re.match(r"\s*<(?:\?xml|!DOCTYPE article|article\b)", text):
        require_extra("documents", "Reading JATS", "defusedxml")
        from mlmc.readers.documents.files.jats import read_jats

        return read_jats(path, text)
    _check_length(path, text, MAX_TEXT_CHARACTERS)
    if suffix in _LATEX or (suffix not in _MARKDOWN and re.search(r"(?m)^\\documentclass", text)):
        require_extra("documents", "Reading LaTeX", "pylatexenc")
        from mlmc.readers.documents.files.latex import read_latex

        return read_latex(path, text, lambda file: _text(file, MAX_TEXT_CHARACTERS))
    return read_plain(path, text, markdown=suffix in _MARKDOWN)


def _start(path: Path) -> bytes:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Save the text to a file and name that.")
    try:
        with path.open("rb") as file:
            return file.read(64)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _text(path: Path, limit: int) -> str:
    try:
        with TextFile.of(path).open() as file:
            text = file.read(limit + 1)
    except NotTextError as error:
        # Its own message gives advice about tables.
        raise InputError(
            f"{path} is not text in one encoding, nor Word or PDF. Save it as UTF-8 or as .docx."
        ) from error
    _check_length(path, text, limit)
    return text


def _check_length(path: Path, text: str, limit: int) -> None:
    if len(text) > limit:
        raise InputError(
            f"{path} has more than the limit of {limit:,} characters. Save the letter alone."
        )
