"""The macros and environments that letters use: what each means, and its arguments."""

import re
from functools import cache
from typing import Any

from pylatexenc import latexwalker, macrospec

from mlmc.readers.documents.blocks import (
    BOLD,
    ITALIC,
)

STYLED = {"textit": ITALIC, "emph": ITALIC, "textsl": ITALIC, "textbf": BOLD, "textsf": "sans"}
SWITCHES = {
    **dict.fromkeys(("it", "itshape", "em", "sl", "slshape"), ITALIC),
    **dict.fromkeys(("bf", "bfseries"), BOLD),
    **dict.fromkeys(("sf", "sffamily"), "sans"),
}
HEADINGS = ("chapter", "section", "subsection", "subsubsection", "title")
BREAKS = ("par", "\\", "newline", "newpage", "clearpage", "bigskip", "medskip", "smallskip")
NUMERALS = ("arabic", "alph", "Alph", "roman", "Roman")
BOXES = ("tcolorbox", "mdframed", "framed", "shaded", "leftbar")
TABLES = {"tabular": "[{", "longtable": "[{", "tabularx": "{[{", "tabular*": "{[{"}
FORMULAS = re.compile(r"(?:equation|align|eqnarray|gather|multline|displaymath)\*?")
# The arguments of each macro, in pylatexenc's notation. The first group leaves no text.
SILENT = {
    **dict.fromkeys(("label", "pagestyle", "thispagestyle", "bibliography", "date"), "{"),
    **dict.fromkeys(("bibliographystyle", "deleted", "sout", "DIFdel", "cline"), "[{"),
    **dict.fromkeys(("vspace", "hspace", "author", "address", "signature", "phantom"), "*[{"),
    **dict.fromkeys(("setlength", "addtolength", "rule", "fontsize", "pdfbookmark"), "[{{"),
    **dict.fromkeys(("definecolor", "addcontentsline"), "{{{"),
    **dict.fromkeys(("rowcolor", "cellcolor", "hypersetup", "usepackage", "setlist"), "[{"),
    **dict.fromkeys(("maketitle", "hline", "toprule", "midrule", "bottomrule", "today"), ""),
}
LAST_ARGUMENT = {
    **dict.fromkeys(("colorbox", "parbox", "hyperlink", "hypertarget"), "[{{"),
    **dict.fromkeys(("multicolumn", "multirow", "fcolorbox", "ifthenelse"), "{{{"),
    **dict.fromkeys(("caption", "added", "hyperref", "opening", "closing"), "[{"),
    **dict.fromkeys(("mbox", "fbox", "underline", "texttt", "textsc", "textrm", "text"), "{"),
    "href": "{{",
}
OTHER_MACROS = {
    **dict.fromkeys((*HEADINGS, "paragraph"), "*[{"),
    **dict.fromkeys((*STYLED, *NUMERALS, "stepcounter", "refstepcounter", "url"), "{"),
    **dict.fromkeys(("color", "todo", "footnote", "includegraphics"), "[{"),
    **dict.fromkeys(("textcolor", "replaced"), "[{{"),
    **dict.fromkeys(("cite", "citep", "citet"), "*[[{"),
    **dict.fromkeys(("ref", "eqref", "cref", "Cref", "autoref", "pageref"), "{"),
    "setcounter": "{{",
    "newcounter": "{[",
}
SYMBOLS = {
    **{"textbackslash": "\\", "textasciitilde": "~", "textasciicircum": "^", "textbar": "|"},
    **{"textless": "<", "textgreater": ">", "textasciigrave": "`", "textquotedbl": '"'},
}


@cache
def parsing_context() -> Any:
    context = latexwalker.get_default_latex_context_db()
    macros = SILENT | LAST_ARGUMENT | OTHER_MACROS
    environments = {
        **TABLES,
        **dict.fromkeys((*BOXES, "enumerate", "itemize", "figure", "table"), "["),
        **{"minipage": "[{", "letter": "{", "adjustwidth": "{{", "thebibliography": "{"},
        **{"multicols": "{", "spacing": "{", "wrapfigure": "[{{"},
    }
    context.add_context_category(
        "letters",
        macros=[macrospec.MacroSpec(*each) for each in macros.items()],
        environments=[macrospec.EnvironmentSpec(*each) for each in environments.items()],
        prepend=True,
    )
    return context
