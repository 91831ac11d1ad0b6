"""Real responses on the page. `docs/texts.md` quotes these counts."""

import json

from analysis.markdown import render_markdown
from tests.support.shown import lost_content


def lines_of(path):
    return map(json.loads, path.read_text("utf-8").strip().split("\n"))


def test_no_real_response_loses_content(reference_data):
    alpaca_eval = [json.loads(path.read_bytes()) for path in reference_data.glob("alpaca_eval/*.json")]
    texts = [row["output"] for rows in alpaca_eval for row in rows]
    for path in reference_data.glob("noveltybench/*.jsonl"):
        texts += [text for row in lines_of(path) for text in row["generations"]]
    for row in lines_of(reference_data / "paper/pairs.jsonl"):
        texts += [row["response_a"], row["response_b"]]
    pages = [render_markdown(text) for text in texts]

    assert len(texts) == 15_126
    assert [lost for lost in map(lost_content, texts, pages) if lost] == []
    assert sum("<math" in page for page in pages) >= 45
    assert sum('class="verbatim"' in page for page in pages) <= 10
