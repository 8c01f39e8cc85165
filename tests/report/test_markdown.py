import html
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlmc.model.outline import Highlight
from mlmc.report.markdown import rendered
from mlmc.report.maths import formulas


def tree_of(markup):
    """Fails unless the elements are properly nested."""
    return ElementTree.fromstring(f"<root>{re.sub('<(br|hr)>', ' ', str(markup))}</root>")


def shown(markup):
    return " ".join("".join(tree_of(markup).itertext()).split())


def highlights(text, *parts):
    return [Highlight(text.index(p), text.index(p) + len(p), p, n) for n, p in enumerate(parts)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**a** *b* `$c$`", "<p><strong>a</strong> <em>b</em> <code>$c$</code></p>"),
        (
            "1. a\n1. b\n7. c",
            '<ol><li value="1">a</li><li value="1">b</li><li value="7">c</li></ol>',
        ),
        ("# a\r\nb\r\nc\n---", '<p class="heading">a</p><p>b<br>c</p><hr>'),
        (
            "|a|\n|-|\nb",
            '<div class="scrolling"><table><thead><tr><th>a</th></tr></thead></table></div>'
            "<p>b</p>",
        ),
        ("    indented prose", "<p>indented prose</p>"),
        ("a ![b](https://a.org) c!", '<p>a <a href="https://a.org" rel="noreferrer">b</a> c!</p>'),
        ("![](https://a.org)", '<p><a href="https://a.org" rel="noreferrer">image</a></p>'),
        (r"a\![b](https://a.org)", '<p>a!<a href="https://a.org" rel="noreferrer">b</a></p>'),
        ("[1]: Title", "<p>[1]: Title</p>"),
        ("Weaknesses:\na", "<p><b>Weaknesses:</b><br>a</p>"),
        ("```python\n  a < b\n```", "<pre>  a &lt; b</pre>"),
        ("[a](https://a.org/b) b", '<p><a href="https://a.org/b" rel="noreferrer">a</a> b</p>'),
        (
            "$a_1$ $b_1$",
            "<p>{0}a{1} {0}b{1}</p>".format(
                "<math><mrow><msub><mi>", "</mi><mn>1</mn></msub></mrow></math>"
            ),
        ),
    ],
)
def test_markdown_as_reviewers_write_it(text, expected):
    assert rendered(text).html == expected


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=alert(1)> <script>alert(1)</script>",
        "[a](javascript:alert(1)) [b](data:text/html,x) [c](file:///a) [d](//host) [e](b.html)",
        r"$\frac{a}$ $\unknown{x}$ ${a$ $x^$ $\def\a{\a\a}\a$ $\unicode{D800}$",
        "It costs $5 or $10.",
    ],
)
def test_what_is_unsafe_or_does_not_parse_shows_as_typed(text):
    assert rendered(text).html == f"<p>{html.escape(text, quote=False)}</p>"


def test_nothing_is_loaded_or_run_from_an_image_or_a_formula():
    text = (
        r"![a](https://a.org/a.png) $\text{<img src=x>}\href{javascript:a}{b}\style{color:red}{c}$"
    )
    elements = list(tree_of(rendered(text).html).iter())
    assert {each.tag for each in elements} <= {"root", "p", "a", "math", "mrow", "mi", "mtext"}
    assert [each.attrib for each in elements if each.attrib] == [
        {"href": "https://a.org/a.png", "rel": "noreferrer"}
    ]


def test_the_ways_to_write_a_formula():
    text = "$a$ $ b $ $$c\nd$$ \\(e\\) \\\\[f_1\\\\] \\[2\\] \\$3 `$g$`"
    assert [each.tex for each in formulas(text)] == ["a", " b ", "c\nd", "e", "f_1"]
    assert shown(rendered(r"$\\{x\_i\\} \mathbf{Wx} 5% y$").html) == "{xi}𝐖𝐱5%y"


def test_a_highlight_may_start_and_end_inside_bold_text_and_a_list_item():
    text = "2. One. **Two. Three.** Four.\n3. Five."
    [mark] = highlights(text, "Three.** Four.")
    result = rendered(text, [mark])
    assert (
        result.quotes[mark] == '<ol><li class="continued"><strong>Three.</strong> Four.</li></ol>'
    )
    assert shown(result.html) == "One. Two. Three. Four.Five."


def test_a_table_stays_whole_when_highlights_divide_it():
    text = "| Comment | Reply |\n|---|---|\n| Why $|x|$? | So a\\|b. | Extra |\n| How? | Thus. |"
    marks = highlights(text, "So a\\|b.", "| How? | Thus. |")
    result = rendered(text, marks)
    [table] = tree_of(result.html).iter("table")
    cells = [["".join(cell.itertext()).strip(" |") for cell in row] for row in table.iter("tr")]
    assert cells == [["Comment", "Reply"], ["Why |x|?", "So a|b.", "Extra"], ["How?", "Thus."]]
    assert [shown(result.quotes[mark]) for mark in marks] == ["So a|b.", "How? Thus."]


def test_a_formula_that_holds_an_edge_and_a_highlight_of_markup_show_as_typed():
    text = "See $$a +\nb$$\n\n|x|\n|-|"
    marks = highlights(text, "See $$a +", "|-|")
    quotes = rendered(text, marks).quotes
    assert [shown(quotes[mark]) for mark in marks] == ["See $$a +", "|-|"]


PIECES = [
    *(
        "w",
        "w",
        "w",
        " ",
        " ",
        "\n",
        "\n\n",
        "\r\n",
        "\t",
        "**",
        "*",
        "_",
        "`",
        "~~",
        "\\",
        "<",
        "&",
    ),
    *("\n- ", "\n  - ", "\n> ", "\n# ", "\n1. ", "\n---\n", "\n```\n", "|", "\n|-|-|\n", "[", "]"),
    *("\n|w|w|\n|-|-|\n|w|", "> " * 40, "\ue000"),
]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sets(st.integers(0, 80), max_size=6))
def test_every_word_is_shown_once_and_in_its_own_highlight(pieces, edges):
    # Each word is a different letter, so that its place can be told.
    letters = iter(map(chr, range(0x4E00, 0x4F00)))
    text = re.sub("w", lambda _: next(letters), "".join(pieces))
    edges = sorted(edge for edge in edges if edge <= len(text))
    marks = [Highlight(a, b, text[a:b], 1) for a, b in zip(edges[::2], edges[1::2], strict=False)]
    result = rendered(text, marks)

    def words(text):
        return re.findall("[\u4e00-\u4eff]", text)

    assert words(shown(result.html)) == words(text)
    assert [words(result.quotes[mark]) for mark in marks] == [words(mark.text) for mark in marks]
