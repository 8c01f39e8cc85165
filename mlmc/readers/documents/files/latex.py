"""LaTeX letters. Formulas stay as they were typed, and everything else becomes text."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pylatexenc import latexwalker

from mlmc.errors import InputError
from mlmc.readers.documents.blocks import (
    Document,
)
from mlmc.readers.documents.files.latex_macros import parsing_context
from mlmc.readers.documents.files.latex_source import Source
from mlmc.readers.documents.files.latex_writer import Node, Setting, Writer


def read_latex(path: Path, text: str, read: Callable[[Path], str]) -> Document:
    """`read` gives the text of a file that the letter includes."""
    source = Source(path, text, read)
    counters = re.findall(
        r"\\newcounter\{\w+\}(?:\[\w+\])?|\\setcounter\{\w+\}\{\d+\}", source.preamble
    )
    # Lengths that follow a command without braces would be taken for text.
    body = re.sub(
        r"\\(?:[vh]skip|kern|parindent|parskip|itemsep)\s*=?\s*-?[\d.]+\s*(?:pt|em|ex|cm|mm|in)",
        " ",
        source.body,
    )
    walker = latexwalker.LatexWalker(
        "".join(counters) + body, parsing_context(), tolerant_parsing=True
    )
    writer = Writer()
    for nodes in _parsed(path, walker):
        writer.write(nodes, Setting())
    writer.flush()
    if writer.has_open_formula:
        source.unread.append(
            f"A formula in {path} is not closed, and hides the text after it. Add the missing $."
        )
    return Document(path, writer.blocks, unread=source.unread)


def _parsed(path: Path, walker: Any) -> Iterator[list[Node]]:
    """A stray closing brace ends a parse early, and the rest must still be read."""
    position = 0
    while True:
        try:
            nodes, start, length = walker.get_latex_nodes(position)
        except (latexwalker.LatexWalkerError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not valid LaTeX. Mend it until it compiles.") from error
        if start + length <= position:
            return
        yield nodes
        position = start + length
