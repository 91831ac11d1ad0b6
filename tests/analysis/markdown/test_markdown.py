import json
import random
import re
from pathlib import Path

import pytest

from analysis.markdown import render_markdown, render_wording
from tests.support.shown import lost_content, shown

CASES = {
    case["pair_id"]: case["response_a"]
    for case in map(json.loads, Path(__file__).with_name("pages.jsonl").read_text("utf-8").splitlines())
}


def page(text):
    return shown(render_markdown(text))


def test_raw_html_and_generics_stay_text():
    assert (
        render_markdown("List<String> <b>x</b>")
        == '<p dir="auto">List&lt;String&gt; &lt;b&gt;x&lt;/b&gt;</p>\n'
    )


def test_a_response_loads_nothing_and_links_nowhere():
    html = render_markdown('![a "chart"](https://example.org/a.png) [site](https://example.org/"x)')
    assert "<img" not in html
    assert "<a" not in html
    assert "a &quot;chart&quot;" in html


def test_the_researchers_links_work_but_scripts_do_not():
    html = render_wording("[form](https://example.org) [x](javascript:alert(1))")
    assert html.count("<a ") == 1
    assert 'rel="noopener noreferrer"' in html


def test_a_line_that_looks_like_a_link_reference_is_kept():
    assert "[1]: Smith" in render_markdown("See [1].\n\n[1]: Smith")


@pytest.mark.parametrize("opening", ["> " * 500, "- " * 500, "[" * 100_000, "*a " * 50_000], ids=len)
def test_extreme_markup_is_shown_whole_as_plain_text(opening):
    html = render_markdown(f"{opening}the <end>")
    assert html.startswith('<p class="verbatim"')
    assert html.endswith("the &lt;end&gt;</p>")


@pytest.mark.parametrize("case", ["star", "dollar", "think", "rtl", "num", "dunder", "code"])
def test_cases_that_hold_no_markup_are_shown_as_written(case):
    assert page(CASES[case]).text.strip() == CASES[case].replace("\n\n", "\n")


def test_cases_that_hold_markup():
    tex = page(CASES["tex"])
    assert (tex.tags["math"], tex.tags["mfrac"], tex.tags["mtr"], tex.tags["h1"]) == (3, 1, 2, 0)
    assert tex.text.split("\n")[:2] == ["The area is πr2, so", "A=12(ab)"]
    assert r"\{1,2\}" in tex.text
    assert page(CASES["cjk"]).paths["提示："] == "p strong"
    table = page(CASES["br"])
    assert (table.tags["br"], table.paths["a|b"]) == (1, "table tbody tr td code")
    assert table.paths["extra cell"] == table.paths["Chat"] == "table tbody tr td"
    assert page(CASES["poem"]).text.split() == CASES["poem"].split()
    assert page(CASES["poem"]).tags["br"] == 1
    assert page(CASES["renum"]).text.split() == CASES["renum"].split()
    assert page(CASES["nest"]).paths["leek"] == page(CASES["nest"]).paths["apple"] == "ol li ul li"
    assert page(CASES["code"]).paths == {CASES["code"]: "pre", "": ""}
    assert page(CASES["fence"]).text.split("\n", 1) == ["markdown", "# Title\n\nA short note on bees.\n\n"]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("*word*", "p em"),
        ("(_word_)", "p em"),
        ("***word***", "p em strong"),
        ("**word**s", "p strong"),
        ('**"*word*"**', "p strong em"),
        ("这是**word**内容", "p strong"),
        ("~~word~~", "p s"),
        ("## word ##", "h2"),
        ("# word\nText follows.", "h1"),
        ("word\n====", "h1"),
        ("a **uA8* b, *word*", "p em"),
        ("> word", "blockquote p"),
        ("* a\n\t+ word", "ul li ul li"),
        ("1. a\n\n  ```\n  word\n  ```", "ol li pre code"),
        ("a | b\n--|--\nword | 2", "table tbody tr td"),
        ("[**word**](https://example.org)", "p span strong"),
        ("- Name: ______________\n- Date: ______________\n- word", "ul li"),
        ("> $$\n> a\n> - \\text{word}\n> $$", "blockquote p span math mrow mtext"),
    ],
)
def test_ordinary_markdown_is_rendered(text, path):
    assert page(text).paths["word"] == path


@pytest.mark.parametrize(
    "block",
    [
        " /\\_/\\\n( o.o )\n > ^ <",
        "  *\n ***\n*****",
        "+-----+\n| box |\n+-----+",
        "  12\n+ 34\n----\n  46",
        "a + b\n-----\n  2",
        "# install it\npip install numpy",
        "import os\n\n# the answer\n\nx = 2*3*7",
        "class A:\n    def __init__(self):\n        pass\n\n    size = 1",
        "int main() {\n  /* a\n   * b */\n}",
        ">>> 2**3\n8",
        "007. Bond",
    ],
)
def test_code_and_drawings_keep_every_character(block):
    assert page(f"**Look:**\n\n{block}\n\nThat is *all*.").paths | {"": ""} == {
        "Look:": "p strong",
        block.strip(): "pre",
        "That is": "p",
        "all": "p em",
        ".": "p",
        "": "",
    }
    assert block in page(block).text


def test_a_bold_name_may_start_with_a_dot_but_a_wildcard_is_not_emphasis():
    assert page("**.NET** reads *.txt and *.md*").text == ".NET reads *.txt and *.md*\n"


def test_lines_keep_their_indentation_and_lists_their_markers():
    assert '<span class="indent">    </span><em>fall</em>' in render_markdown("lean\n    *fall*")
    assert re.findall(r'class="(\w+)"', render_markdown("+ fast\n- costly\n\n1) one")) == [
        "plus",
        "minus",
        "parenthesis",
    ]


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("$x$, the $n$th, $ a^2 $", "x, the nth, a2"),
        (r"$5 + x$ costs $5", "5+x costs $5"),
        (r"$$50% + \text{5\% of \$3}$$", "50%+5% of $3"),
        (r"\(\text{<b>} < \mathbb{R}\)", "<b><ℝ"),
        ("\\begin{align}\na &= 1 \\\\\n- b &= 2\n\\end{align}", "a=1−b=2"),
        ("So \\[\n\\begin{bmatrix} 1 \\end{bmatrix}^T\n+ 2\n\\].", "So [1]T+2."),
    ],
)
def test_maths_is_typeset(text, seen):
    assert page(text).tags["math"]
    assert page(text).text.replace("\xa0", " ").strip() == seen


@pytest.mark.parametrize(
    "text",
    [
        "$5-$10, $5/$ or US$5 to US$6, 5$ and 6$, $HOME/$USER, $$ or $$$",
        "$26 – that's only $1 and \\[1\\], \\(see the above\\)",
        r"$\unknown{x} *a*$",
        r"$\mathfoo{x}$",
        r"$\href{https://example.org}{x}$",
        r"$\style{color:red}{x} \class{alert}{y}$",
        r"$\color{white} x$",
        r"$\phantom{x} y$",
        r"$\text{&#x3c;b&#x3e;}$",
        r"$\text{a \alpha}$",
        r"$\def\a{\a\a}\a$",
        r"$\frac{a}$",
        r"${a \cdot b$",
        r"$\boxed{the whole answer}$",
        r"\[\begin{tikzcd} a \end{tikzcd}\]",
        "$" + r"\sqrt" * 900 + " x$",
    ],
    ids=lambda text: text[:30],
)
def test_prices_and_what_cannot_be_typeset_are_shown_as_written(text):
    assert page(text).text.strip() == text


CONTENT = r"""
    word Müller 提示 42 2*5=10 a*b*c x**2 (a+b)*(c+d)*e 长*宽*高 *.txt SELECT(*) "*" f(**kwargs)
    snake_case_name __init__ __FILE__
    C:\temp\_new\*.txt \\server\share ^\d+\.\d+$ ¯\_(ツ)_/¯ &amp; &#60; <b>
    List<T> P(A|B) a[i](x) $5 $10-$20 ~3 ~~> C# \{1,2\} https://example.org/_a_/b [1] 50% f*** -5 +3
"""
INLINE = ["{}"] * 6 + [
    "**so {} be**",
    "*so {} be*",
    "~~so {} be~~",
    "`so {}`",
    "[so](https://example.org/a%20b 'x') {}",
]
BLOCKS = [
    "so {}\nso {}",
    "## so {} {} be",
    "> so {}\n> so {}",
    "- so {}\n  - so {}",
    "3. so {}\n1. so {}",
    "so {}\n===\nso {}",
    "| a | b |\n|---|---|\n| {} | c | {} |",
    "```\n{}\n  {}\n```",
    "    {}\nso {}",
    '![so](a.png) [so](https://example.org "t") {} {}',
]


def test_rendering_may_consume_markup_and_never_content():
    """Texts are built from known content and known markup, so each piece of content must be on the page."""
    rng, verbatim = random.Random(1), 0
    for _ in range(500):
        pieces, blocks = [], []
        for block in rng.choices(BLOCKS, k=3):
            spans = [rng.choices(CONTENT.split(), k=2) for _ in range(2)]
            blocks.append(block.format(*(rng.choice(INLINE).format(" and ".join(span)) for span in spans)))
            pieces += spans[0] + spans[1]
        text = "\n\n".join(blocks)
        html = render_markdown(text)
        assert re.search(".*?".join(map(re.escape, pieces)), shown(html).text, re.DOTALL), text
        assert not lost_content(text, html), text
        verbatim += "verbatim" in html
    assert verbatim < 25  # Or showing everything verbatim would pass.


def test_any_jumble_of_marks_keeps_its_content_and_stays_text():
    rng = random.Random(2)
    marks = [
        *'*_`~#>|-+=:[]()!<&\\$"{}^\t',
        *" \n" * 5,
        "**",
        "```",
        "1. ",
        "7) ",
        "- ",
        "|-|-|",
        "\n\n",
        "    ",
    ]
    marks += ["](a.png)", "<br>", "<script>", "\\(", "\\)", "\\[", "\\]", "$$", "\\frac", *"abé中45" * 2]
    for _ in range(2000):
        text = "".join(rng.choices(marks, k=rng.randint(1, 30)))
        html = render_markdown(text)
        assert not lost_content(text, html), text
        assert not {"script", "a", "img"} & set(shown(html).tags)
        assert not {"style", "href", "src"} & shown(html).attributes
