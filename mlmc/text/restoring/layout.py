"""The passes that bring a text to one layout, in their order.

A model is trained on the result, so a change to any pass needs a new value of `splitting`.
"""

import re
from collections.abc import Iterator
from math import gcd

from mlmc.text.restoring.escapes import line_ends, literal_breaks
from mlmc.text.restoring.one_line import lost_breaks
from mlmc.text.restoring.rewriting import Edit, Rewritten
from mlmc.text.restoring.tags import as_markdown
from mlmc.text.restoring.wrapping import wrapped_lines

_INDENT = re.compile(r"\n([ \t]*)(?=\S)")
_FLUSH_LINE = re.compile(r"\n\S")
_BREAKS = re.compile(r"\n(?:[ \t]*\n)*")


def restored(text: str) -> Rewritten:
    result = Rewritten(text)
    for find_edits in (
        *(line_ends, literal_breaks, as_markdown),
        *(_common_indent, _multiplied_breaks, wrapped_lines, _multiplied_breaks, lost_breaks),
    ):
        result.apply(find_edits(result.text))
    return result


def _common_indent(text: str) -> list[Edit]:
    """The first line is not measured, as its indent is often stripped."""
    if _FLUSH_LINE.search(text):
        return []
    indents = list(_INDENT.finditer(text))
    common = min((len(match[1]) for match in indents), default=0)
    return [Edit(m.start(1), m.start(1) + common, "") for m in indents] if common else []


def _multiplied_breaks(text: str) -> Iterator[Edit]:
    """If every run of breaks is a multiple of two or more, divide them all by that number.

    A text with a blank line between all its lines cannot be told from one whose breaks were
    doubled, so both become the same.
    """
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    runs, factor = [], 0
    for run in _BREAKS.finditer(text, start, end):
        factor = gcd(factor, run.group().count("\n"))
        if factor == 1:
            return
        runs.append(run)
    for run in runs:
        yield Edit(*run.span(), "\n" * (run.group().count("\n") // factor))
