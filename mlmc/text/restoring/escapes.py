"""Line breaks that a program wrote in its own way: CR, Excel's `_x000D_` and a literal `\\n`."""

import re
from collections.abc import Iterator

from mlmc.text.restoring.rewriting import Edit
from mlmc.text.sentences import MATHS, has_unusual_breaks

_LINE_END = re.compile(
    r"(?:\r|_x000D_){0,4}(?:\n|_x000A_)|\r|_x000D_|[\x0b\x0c\x85\u2028\u2029]", re.IGNORECASE
)
_EXCEL_LINE_END = re.compile("_x000[ADad]_")
_LITERAL = re.compile(r"(?:\\r){0,2}\\n((?:\\t(?![a-z]))*)")
# LaTeX's commands that start with \n. Any other letters after it start the next line.
_COMMAND = re.compile(
    r"\\n(?:u|abla|e|eq|eg|i|ot|otin|otag|mid|orm|ormal(?:size|font)?|ew(?:line|page|command)"
    r"|o(?:indent|number|limits|cite|break)|atural|[lg]eq(?:slant)?|less|gtr|sim|cong|exists"
    r"|parallel|su[bp]set(?:eq)?|(?:[lL]eft|[rR]ight|[ews]{1,2})arrow|icefrac|ull|um|ameref)"
    r"(?![A-Za-z])(?<!\\n[ei](?=[.)] ))"
)
_MENTIONED = re.compile(r"""(["'`“‘])(?:\\n){1,2}["'`”’]""")
# Fields that were joined under headings bring a few real breaks to a text of literal ones.
_REAL_BREAKS_A_LITERAL_ONE = 3


def line_ends(text: str) -> Iterator[Edit]:
    if has_unusual_breaks(text) or _EXCEL_LINE_END.search(text):
        for match in _LINE_END.finditer(text):
            if match.group() != "\n":
                yield Edit(*match.span(), "\n")


def literal_breaks(text: str) -> list[Edit]:
    """Only if the text as a whole seems to use them, and never where one is LaTeX or is quoted."""
    if "\\n" not in text:
        return []
    kept = {match.start() for match in _COMMAND.finditer(text)}
    kept.update(place for match in _MENTIONED.finditer(text) for place in range(*match.span()))
    matches = [match for match in _LITERAL.finditer(text) if match.start() not in kept]
    # A user's own macro looks like a break before a word, so maths gives no evidence.
    maths = {place for match in MATHS.finditer(text) for place in range(*match.span())}
    evidence = sum(match.start() not in maths for match in matches)
    real = text.strip().count("\n")
    if not evidence or (real and (evidence < 2 or real > _REAL_BREAKS_A_LITERAL_ONE * evidence)):
        return []
    return [Edit(*match.span(), "\n" + "\t" * (len(match[1]) // 2)) for match in matches]
