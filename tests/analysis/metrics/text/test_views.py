import pytest

from analysis.metrics.text.views import read_views

SAMPLE = """\
# Tea *time*

Steep [the leaves](https://example.org/a) with `boil()` , then
wait. See https://example.org/b.

---

- ***One*** cup
- ![A pot](pot.png) of List<String>

```python
kettle = 1

pour()
```

| Kind | Minutes |
|---|---|
| **Green** | 2 |

Bring:
• milk
• sugar
"""


def test_each_view_holds_its_part_of_the_text():
    views = read_views(SAMPLE)
    before = ["Tea time", "Steep the leaves with boil(), then wait. See.", "One cup", "A pot of List<String>"]
    after = ["Bring:", "milk", "sugar"]
    assert views.content == [*before, "Kind", "Minutes", "Green", "2", *after]
    assert views.running == before + after
    assert views.prose == [block.replace(" boil()", "") for block in before + after]


def test_markup_is_counted():
    views = read_views(SAMPLE)
    assert (views.headings, views.list_items, views.bullet_lines, views.emphases) == (1, 2, 2, 3)
    assert views.paragraphs == 6


def test_line_endings_do_not_matter():
    assert read_views(SAMPLE.replace("\n", "\r\n")) == read_views(SAMPLE)


@pytest.mark.parametrize(
    "tangle",
    [
        ">" * 500 + " needle",
        "".join("  " * depth + "- x\n" for depth in range(60)) + "  " * 60 + "- needle",
        "[" * 5000 + "needle" + "]" * 5000,
        "> # x\ny\n" * 5000 + "needle",
        ("|x" * 250 + "\n" + "|-" * 250 + "\n" + "x\n" * 250 + "\n") * 20 + "needle",
    ],
    ids=["quotes", "lists", "brackets", "rescanned quotes", "padded tables"],
)
def test_tangled_markdown_loses_no_text(tangle):
    content = " ".join(read_views(f"{tangle}\n\nThe end.").content)
    assert "needle" in content
    assert content.endswith("The end.")
    assert content.count("x") == tangle.count("x")
