"""From parsed LaTeX to paragraphs, each with its look and its role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker

from mlmc.readers.documents.blocks import (
    BOLD,
    PLAIN,
    QUOTED,
    Block,
    Kind,
    Look,
    Role,
    Run,
    paragraph,
)
from mlmc.readers.documents.files.latex_counters import Counters
from mlmc.readers.documents.files.latex_macros import (
    BOXES,
    BREAKS,
    FORMULAS,
    HEADINGS,
    LAST_ARGUMENT,
    NUMERALS,
    OTHER_MACROS,
    SILENT,
    STYLED,
    SWITCHES,
    SYMBOLS,
    TABLES,
)
from mlmc.readers.documents.files.latex_source import ROLE_ENVIRONMENT
from mlmc.readers.documents.files.numerals import numeral
from mlmc.readers.documents.files.tables import table_blocks
from mlmc.readers.documents.headings import heading_in
from mlmc.readers.documents.labels import role_named

Node = Any  # of pylatexenc, which has no types

_BLANK_LINE = re.compile(r"\n[ \t]*\n")


@dataclass(frozen=True, slots=True)
class Setting:
    look: Look = PLAIN
    role: Role | None = None
    kind: Kind = Kind.TEXT


@cache
def _converter() -> Any:
    return latex2text.LatexNodes2Text()


def _arguments(node: Node) -> list[Node]:
    return list(getattr(node.nodeargd, "argnlist", None) or ())


def _typed(node: Node | None) -> str:
    """The source of an argument, without its brackets."""
    text: str = node.latex_verbatim() if node else ""
    return text[1:-1].strip() if text[:1] in "{[" else text


class Writer:
    """Walks the parsed source, and collects its paragraphs."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.has_open_formula = False
        self._runs: list[Run] = []
        self._setting = Setting()  # of the first words of the paragraph in progress
        self._marker = ""
        self._reviewers = 0
        self._lists: list[tuple[str, int]] = []  # each open list's label, and its count
        self._counters = Counters()

    def flush(self) -> None:
        depth = 2 * max(len(self._lists) - 1, 0)
        self.blocks += paragraph(self._runs, self._setting.kind, self._setting.role, depth)
        self._runs = []

    def _add(self, text: str, setting: Setting) -> None:
        if not self._runs:
            if not text.strip():
                return
            self._setting, self._runs, self._marker = setting, [Run(self._marker)], ""
        self._runs.append(Run(text, setting.look))

    def _apart(self, nodes: Sequence[Node], setting: Setting) -> None:
        self.flush()
        before = len(self.blocks)
        self.write(nodes, setting)
        self.flush()
        if setting.role is Role.ANSWER and len(self.blocks) == before:
            self.blocks.append(Block("Response:", role=Role.ANSWER))

    def write(self, nodes: Sequence[Node], setting: Setting) -> None:
        waiting = [node for node in reversed(nodes) if node is not None]
        while waiting:
            node = waiting.pop()
            if isinstance(node, latexwalker.LatexCharsNode):
                for place, text in enumerate(_BLANK_LINE.split(node.chars)):
                    if place:
                        self.flush()
                    self._add(text, setting)
            elif isinstance(node, latexwalker.LatexGroupNode):
                self.write(node.nodelist, setting)
            elif isinstance(node, latexwalker.LatexMathNode):
                self.has_open_formula |= _BLANK_LINE.search(node.latex_verbatim()) is not None
                self._add(node.latex_verbatim(), setting)
            elif isinstance(node, latexwalker.LatexEnvironmentNode):
                self._environment(node, setting)
            elif isinstance(node, latexwalker.LatexSpecialsNode):
                self._add(_converter().nodelist_to_text([node]), setting)
            elif isinstance(node, latexwalker.LatexMacroNode):
                is_done = self._class_macro(node, waiting, setting)
                setting = setting if is_done else self._macro(node, setting)

    def _class_macro(self, node: Node, waiting: list[Node], setting: Setting) -> bool:
        """Go by its name for a macro whose definition is in a class that is not at hand."""
        name = node.macroname
        is_heading = re.fullmatch(r"(?:new|next)?(?:reviewer|referee)(?:section)?", name, re.I)
        role = None if name.startswith("the") or name in SILENT else role_named(name)
        if not is_heading and not role:
            return False
        groups = []
        while waiting and isinstance(waiting[-1], latexwalker.LatexGroupNode):
            groups.append(waiting.pop())
        self.flush()
        title = _typed(groups[0]) if groups else ""
        if is_heading and not heading_in(title) and len(title.split()) > 2:
            self._apart(groups, replace(setting, role=Role.COMMENT))
        elif is_heading:
            self._reviewers += 1
            title = title if heading_in(title) else f"Reviewer {title or self._reviewers}"
            self.blocks.append(Block(title.replace("\\", ""), kind=Kind.HEADING))
        elif not groups:
            self._marker = "Response: " if role is Role.ANSWER else "Comment: "
        for group in groups if role else ():
            self._apart([group], replace(setting, role=role))
        return True

    def _macro(self, node: Node, setting: Setting) -> Setting:
        """Returns the setting for the text after the macro."""
        name, arguments = node.macroname, _arguments(node)
        last = arguments[-1:]
        if name in SWITCHES:
            return replace(setting, look=setting.look | {SWITCHES[name]})
        if name in ("normalfont", "rm", "upshape"):
            return replace(setting, look=setting.look - set(SWITCHES.values()))
        if name == "color" and arguments:
            return _coloured(setting, _typed(arguments[-1]))
        if name == "textcolor" and arguments:
            self.write(last, _coloured(setting, _typed(arguments[1])))
        elif name in STYLED:
            self.write(last, replace(setting, look=setting.look | {STYLED[name]}))
        elif name in HEADINGS:
            self._apart(last, Setting(kind=Kind.HEADING))
        elif name == "paragraph":
            self.flush()
            self.write(last, replace(setting, look=setting.look | {BOLD}))
            self._add(" ", setting)
        elif name in BREAKS:
            self.flush()
        elif name == "item":
            self._item(arguments)
        elif name in LAST_ARGUMENT:
            self.write(last, setting)
        elif name == "replaced":
            self.write(arguments[1:2], setting)
        elif name == "footnote":
            self._add(" (", setting)
            self.write(last, setting)
            self._add(")", setting)
        elif name not in SILENT:
            self._add(self._text(node, [_typed(each) for each in arguments]), setting)
        return setting

    def _text(self, node: Node, typed: list[str]) -> str:
        name = node.macroname
        if name.endswith("counter") and typed:
            self._counters.change(name, typed)
            return ""
        if name in NUMERALS and typed:
            return numeral(self._counters.values[typed[0]], name)
        if name.startswith("the") and name[3:] in self._counters.values:
            return str(self._counters.values[name[3:]])
        if name in ("todo", "includegraphics"):
            # What a note to oneself says is private. That it is still there is what matters.
            return " TODO. " if name == "todo" else " (picture) "
        if name in OTHER_MACROS and typed:
            return f"[{typed[-1]}]" if name.startswith("cite") else typed[-1]
        if name == "verb":
            return str(getattr(node.nodeargd, "verbatim_text", ""))
        try:
            return SYMBOLS.get(name) or str(_converter().nodelist_to_text([node]))
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            # The library fails so on a macro that lacks its arguments.
            return str(node.latex_verbatim())

    def _item(self, arguments: list[Node]) -> None:
        self.flush()
        label, count = self._lists.pop() if self._lists else ("-", 0)
        self._lists.append((label, count + 1))
        if arguments and arguments[0]:
            label = _converter().nodelist_to_text(arguments[0].nodelist)
        label = re.sub(r"\\(arabic|[aA]lph|[rR]oman)\*", lambda m: numeral(count + 1, m[1]), label)
        self._marker = re.sub(r"\\[a-z]+|[{}]", "", label) + " "

    def _environment(self, node: Node, setting: Setting) -> None:
        name = node.environmentname
        if FORMULAS.fullmatch(name):
            self._add(f" $${''.join(each.latex_verbatim() for each in node.nodelist)}$$ ", setting)
        elif name == "verbatim":
            self._add(getattr(node.nodeargd, "verbatim_text", ""), setting)
        elif name in TABLES:
            self._table(node.nodelist, setting)
        elif name in ("enumerate", "itemize", "description"):
            self.flush()
            options = "".join(map(_typed, _arguments(node)))
            given = re.search(r"label\s*=\s*([^,]+)", options)
            usual = r"(\alph*)" if any("*" in label for label, _ in self._lists) else r"\arabic*."
            self._lists.append((given[1] if given else usual if name == "enumerate" else "-", 0))
            self._apart(node.nodelist, setting)
            del self._lists[-1:]
        elif name != "tikzpicture":
            marks = {QUOTED} if "quot" in name else {"a box"} if name in BOXES else set()
            role = role_named(name.removeprefix(ROLE_ENVIRONMENT)) or setting.role
            self._apart(node.nodelist, Setting(setting.look | marks, role))

    def _table(self, nodes: Sequence[Node], setting: Setting) -> None:
        self.flush()
        outer = self.blocks
        rows: list[list[list[Node]]] = [[[]]]
        for node in nodes:
            if getattr(node, "macroname", None) in ("\\", "tabularnewline"):
                rows.append([[]])
            elif getattr(node, "specials_chars", None) == "&":
                rows[-1].append([])
            else:
                rows[-1][-1].append(node)

        def cell(content: list[Node]) -> list[Block]:
            self.blocks = []
            self.write(content, setting)
            self.flush()
            return self.blocks

        cells = [list(map(cell, row)) for row in rows]
        self.blocks = outer + table_blocks(cells)


def _coloured(setting: Setting, name: str) -> Setting:
    look = {each for each in setting.look if not each.startswith("the colour")}
    return replace(
        setting, look=frozenset(look if name == "black" else {*look, f"the colour {name}"})
    )
