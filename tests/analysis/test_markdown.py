import pytest

from analysis.markdown import render_markdown, render_wording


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
