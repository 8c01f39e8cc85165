"""A user's Markdown as HTML, with highlights that start and end exactly at their offsets.

The text is parsed whole, and each piece that the parser returns is looked up in the text, which
tells which highlight it is in. Only the tags named here are written, and all text is escaped.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import zip_longest
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markupsafe import Markup

from mlmc.model.outline import Highlight
from mlmc.report.blocks import block_tokens, prose
from mlmc.report.highlighting import HighlightWriter, Opening
from mlmc.report.maths import formulas, mathml

# The parser sees these in place of a formula, whose *, _ and | it would take for Markdown.
_MASK = "\ue000"
_MASKED = re.compile(f"{_MASK}{_MASK}*")  # a literal start is searched for faster than "+"
_ESCAPED_BAR = re.compile(r"\\\|(?<!\\\\\|)")
_LINE_END, _LINE_FEED = re.compile(r"\r\n?|\n"), re.compile("\n")  # the second is faster
_WORD = re.compile(rf"[^\W_]|{_MASK}")
_OPENING_UNDERSCORE, _ENTITY = re.compile(r"_(?<!\w_)"), re.compile(r"&#?\w+;")
_BOLD = re.compile(r"\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*")
_FIELD_HEADING = re.compile(r"[A-Z][a-z ,]{2,60}:")
_LINK_END = re.compile(r"\]\(\s*(?:<[^<>\n]*>|(?:[^\s()]|\([^\s()]*\))*)")
_SAFE_LINK = re.compile(r"(?:https?://|mailto:)(?!.*%EE%80%80)", re.IGNORECASE)
_TAGS = {"ul", "ol", "blockquote", "thead", "tbody", "tr", "strong", "em", "s", "p"}


class Rendered(NamedTuple):
    html: Markup
    quotes: dict[Highlight, Markup]  # each highlight by itself


def rendered(
    text: str, highlights: Sequence[Highlight] = (), opening: Opening | None = None
) -> Rendered:
    """`highlights` are in order and do not overlap. `opening` gives the HTML that starts one."""
    if not text:
        return Rendered(Markup(), {})
    writer = HighlightWriter(text, highlights, opening)
    _Reader(text, highlights, writer).read()
    html, quotes = writer.finish()
    return Rendered(Markup(html), {each: Markup(quote) for each, quote in quotes.items()})


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _SAFE_LINK.match(url) is not None


@cache
def _parser(has_tables: bool = False) -> MarkdownIt:
    # Reviews indent prose, list references as "[1]: ..." and put "---" under a paragraph. With
    # `text_join` off, every piece of text is returned as it was typed.
    off = ["code", "reference", "lheading", "image", "autolink", "text_join", "html_block"]
    # The reader parses inline markup itself, and only where there is any, which is much faster.
    off += ["inline", "html_inline", "linkify"]
    parser = _Parser("js-default", {"maxNesting": 30}).disable(off)
    parser.block.ruler.before("fence", "prose", prose)
    if not has_tables:
        return parser.disable("table")  # which is otherwise tried on every line
    # A table ends where one of the rules that end a block quote applies.
    parser.block.ruler.before("fence", "table_end", _ends_table, {"alt": ["blockquote"]})
    return parser


def _has_markup(text: str) -> bool:
    # Looking for each character by itself is much faster than one pattern for them all.
    return (
        "*" in text
        or "`" in text
        or "\\" in text
        or ("]" in text and "](" in text)
        or ("~" in text and "~~" in text)
        or ("_" in text and _OPENING_UNDERSCORE.search(text) is not None)
        or ("&" in text and _ENTITY.search(text) is not None)
    )


def _images_as_links(tokens: list[Token]) -> Iterator[Token]:
    """With its rule for images off, the parser gives `![a](b)` as "!" and a link."""
    is_image = False
    for token, after in zip_longest(tokens, [each.type for each in tokens[1:]]):
        if token.type == "text" and after == "link_open" and token.content.endswith("!"):
            token.content, is_image = token.content[:-1], True
        yield token
        if token.type == "link_open" and is_image:
            is_image = False
            if after == "link_close":  # it has no description, and the link would not show
                yield Token("image", "", 0, content="image")


def _ends_table(state: StateBlock, line: int, end: int, is_probe: bool) -> bool:
    """Markdown would take the prose right under a table for more rows."""
    is_in_table = is_probe and state.parentType == "table"
    return is_in_table and "|" not in state.src[state.bMarks[line] : state.eMarks[line]]


class _Reader:
    """Walks the parser's tokens and the text side by side."""

    def __init__(self, text: str, highlights: Sequence[Highlight], writer: HighlightWriter) -> None:
        self._text, self._writer = text, writer
        self._masked, self._atoms = _masked(text, highlights)
        line_end = _LINE_END if "\r" in text else _LINE_FEED
        self._lines = [0, *(end.end() for end in line_end.finditer(self._masked)), len(text)]
        self._at = 0
        self._end = len(text)  # of the block that is being read

    def read(self) -> None:
        tokens = block_tokens(_parser("|" in self._masked), self._masked)
        for index, token in enumerate(tokens):
            if token.map:
                self._end = self._lines[token.map[1]]
                self._catch_up(self._lines[token.map[0]])
            if token.type == "inline":
                self._content(token.content)
            elif token.nesting == 1:
                self._open(token, tokens[index - 1], tokens[index + 1])
            elif token.nesting == -1:
                self._close(token)
            elif token.type == "fence":
                self._fence(token)
            elif token.type == "hr":
                self._writer.atom(self._masked.find(token.markup[0], self._at), "<hr>")
        self._catch_up(len(self._text))

    def _open(self, token: Token, before: Token, after: Token) -> None:
        tag, writer = token.tag, self._writer
        if tag == "li":
            start = self._masked.find(token.info + token.markup, self._at)
            self._at = start + len(token.info + token.markup)
            # Authors refer to the numbers as typed, which Markdown would count anew.
            value = f' value="{int(token.info)}"' if token.info else ""
            writer.open(f"<li{value}>", "</li>", again='<li class="continued">')
            if after.type == "list_item_close":
                writer.atom(start, "")
        elif tag == "p" and before.type == "list_item_open":
            writer.open("", "")  # so that it stays on the marker's line
        elif tag == "table":
            writer.open_table(self._masked, self._at, self._end)
        elif tag in ("th", "td"):
            side = str(token.attrs.get("style", "")).rpartition(":")[2]
            writer.open_cell(tag, f' class="{side}"' if side else "")
        elif tag in _TAGS:
            writer.open(f"<{tag}>", f"</{tag}>")
        else:
            writer.open('<p class="heading">', "</p>")

    def _close(self, token: Token) -> None:
        if token.tag == "tr" and _WORD.search(self._masked, self._at, self._end):
            # The parser drops the cells that the header has no place for.
            self._writer.open_cell("td", "")
            self._catch_up(self._end)
            self._writer.close()
        self._writer.close()

    def _content(self, content: str) -> None:
        # Most paragraphs have no markup but bold, and this is much faster than the parser.
        if "\n" not in content and not _has_markup(content):
            self._words(content)
            return
        pieces = _BOLD.split(content) if "**" in content else [content]
        if any(map(_has_markup, pieces)):
            for token in _images_as_links(_parser().inline.parse(content, _parser(), {}, [])):
                self._inline(token)
            return
        for place, piece in enumerate(pieces):
            if place % 2:
                self._writer.open("<strong>", "</strong>")
            for number, line in enumerate(piece.split("\n")):
                if number:
                    self._writer.line_break()
                self._words(line.lstrip() if number else line)
            if place % 2:
                self._writer.close()

    def _inline(self, token: Token) -> None:
        kind, writer = token.type, self._writer
        if kind == "text":
            self._words(token.content)
        elif kind in ("softbreak", "hardbreak"):
            writer.line_break()
        elif kind == "text_special":
            if (start := self._find(token.markup)) is not None:
                writer.atom(start, escape(token.content))
        elif kind == "image":
            self._writer.atom(self._at, token.content)
        elif kind == "code_inline":
            self._code(token.markup)
        elif kind == "link_open":
            href = escape(str(token.attrs["href"]))
            writer.open(f'<a href="{href}" rel="noreferrer">' if href else "<a>", "</a>")
        elif token.nesting == 1:
            writer.open(f"<{token.tag}>", f"</{token.tag}>")
        elif token.nesting == -1:
            writer.close()
            if kind == "link_close" and (end := _LINK_END.search(self._masked, self._at)):
                self._at = end.end()

    def _words(self, words: str) -> None:
        if not words or (start := self._find(words)) is None:
            return
        if words[-1] == ":" and _FIELD_HEADING.fullmatch(words) and self._is_line(start, self._at):
            self._writer.open("<b>", "</b>")
            self._writer.text(start, self._at)
            self._writer.close()
        else:
            self._write(start, self._at)

    def _is_line(self, start: int, end: int) -> bool:
        line = bisect_right(self._lines, start)
        return self._lines[line - 1] == start and not self._text[end : self._lines[line]].strip()

    def _code(self, ticks: str) -> None:
        if self._find(ticks) is None:
            return
        closing = re.compile(f"(?<!`){ticks}(?!`)").search(self._masked, self._at, self._end)
        if closing:
            self._writer.open("<code>", "</code>")
            self._writer.text(self._at, closing.start())
            self._writer.close()
            self._at = closing.end()

    def _fence(self, token: Token) -> None:
        self._find(token.markup)
        if len(token.info.split()) == 1:
            self._find(token.info.strip())  # the name of a language
        self._writer.open("<pre>", "</pre>")
        for line in token.content.removesuffix("\n").split("\n"):
            if (start := self._find(line.lstrip())) is not None:
                self._writer.atom(start, line[: len(line) - len(line.lstrip())], if_new=False)
                self._writer.text(start, self._at)
                self._writer.line_break()
        self._writer.close()

    def _find(self, piece: str) -> int | None:
        """Move past `piece` and return where it starts."""
        start = self._masked.find(piece, self._at, self._end)
        if start < 0:
            return None
        self._catch_up(start)
        self._at = start + len(piece)
        return start

    def _catch_up(self, position: int) -> None:
        """What the parser passed over is markup. If it holds a word, it is shown as typed."""
        if position > self._at:
            if _WORD.search(self._masked, self._at, position):
                self._write(self._at, position)
            self._at = position

    def _write(self, start: int, end: int) -> None:
        first = self._masked.find(_MASK, start, end)
        for run in _MASKED.finditer(self._masked, first, end) if first >= 0 else ():
            place = run.start()
            while place in self._atoms and place < run.end():
                self._writer.text(start, place)
                start, html = self._atoms[place]
                if html is None:
                    self._writer.text(place, start)
                else:
                    self._writer.atom(place, html)
                place = start
        self._writer.text(start, end)


def _masked(
    text: str, highlights: Sequence[Highlight]
) -> tuple[str, dict[int, tuple[int, str | None]]]:
    """The text for the parser, of the same length, and each masked stretch's end and HTML."""
    edges = [edge for each in highlights for edge in (each.start, each.end)]
    atoms: dict[int, tuple[int, str | None]] = {}
    pieces: list[str] = []
    position = 0
    for start, end, tex, is_block in formulas(text):
        # Half a formula cannot be highlighted, so one that holds an edge stays as typed.
        is_cut = bisect_right(edges, start) != bisect_right(edges, end - 1)
        atoms[start] = end, None if is_cut else mathml(tex, is_block)
        pieces += text[position:start], _MASK * (end - start)
        position = end
    masked = "".join([*pieces, text[position:]]).replace("\0", "\ufffd")
    if "\\" not in masked:
        return masked, atoms
    for bar in _ESCAPED_BAR.finditer(masked):
        atoms[bar.start()] = bar.end(), "|"
    return _ESCAPED_BAR.sub(2 * _MASK, masked), atoms
