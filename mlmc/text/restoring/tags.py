"""HTML as the Markdown that means the same. Anything that only looks like a tag stays."""

import html
import re
from collections.abc import Iterator
from itertools import count

from mlmc.text.restoring.rewriting import Edit

_BLOCKS = "p|div|ul|ol|li|h[1-6]|blockquote|table|thead|tbody|tr|pre|hr|html|body|section"
_ATTRIBUTES = r"(?:\s+[\w:-]+=(?:\"[^\"<>]{0,500}\"|'[^'<>]{0,500}'|[^\s<>]{1,500})){0,20}\s*/?"
_BLOCK_TAG = re.compile(rf"<(/?)({_BLOCKS}){_ATTRIBUTES}>", re.IGNORECASE)
_MARKUP = re.compile(
    # The lookahead rejects most places at once.
    rf"(?=[<&])(?:(?P<blocks>(?:</?(?:{_BLOCKS}){_ATTRIBUTES}>\s*)+)|(?P<br></?br\s*/?>[ \t]*\n?)"
    rf"|<(?P<closes>/?)(?P<inline>b|strong|i|em|u|span|font|a|code|su[bp]|t[dh]){_ATTRIBUTES}>"
    r"|&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z]{2,8});)",
    re.IGNORECASE,
)
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*"}
_TABLE_ROW = re.compile(r"^[ \t]*\|.*\|[ \t]*$", re.MULTILINE)


def as_markdown(text: str) -> Iterator[Edit]:
    if "<" not in text and "&" not in text:
        return
    # In a Markdown table, <br> is the only way to break a line inside a cell.
    rows = _TABLE_ROW.finditer(text) if "\n" in text.strip() else ()
    in_rows = {place for row in rows for place in range(*row.span())}
    blocks, position = _Blocks(), 0
    for match in _MARKUP.finditer(text):
        start, end = match.span()
        if match["blocks"]:
            start = position + len(text[position:start].rstrip())
            new = blocks.line_start(match["blocks"])
        elif match["br"]:
            new = " " if start in in_rows else "\n"
        elif name := (match["inline"] or "").lower():
            cell = "| " if name in ("td", "th") and not match["closes"] else ""
            new = _EMPHASIS.get(name, cell)
        else:
            new = html.unescape(match.group()).replace("\xa0", " ")
        if new != match.group():
            yield Edit(start, end, new)
        position = end


class _Blocks:
    """Follows the lists and quotations that are open."""

    def __init__(self) -> None:
        self._lists: list[Iterator[int] | None] = []  # the numbers of each list that has them
        self._quotes = 0

    def line_start(self, tags: str) -> str:
        """The break and the marker that a run of block tags stands for."""
        marker, names = "", set()
        for closes, name in _BLOCK_TAG.findall(tags.lower()):
            names.add(name)
            if name == "blockquote":
                self._quotes = max(0, self._quotes + (-1 if closes else 1))
            elif name in ("ul", "ol") and closes:
                del self._lists[-1:]
            elif name in ("ul", "ol"):
                self._lists.append(count(1) if name == "ol" else None)
            elif name == "li" and not closes:
                numbers = self._lists[-1] if self._lists else None
                marker = "  " * (len(self._lists) > 1) + (f"{next(numbers)}. " if numbers else "- ")
            elif name[1:].isdigit() and not closes:
                marker = "### "
        is_tight = names <= {"div", "tr", "thead", "tbody"} or (self._lists and "li" in names)
        return ("\n" if is_tight else "\n\n") + "> " * bool(self._quotes) + marker
