from analysis.metrics.cache import Cache
from analysis.metrics.models import parser
from analysis.metrics.text.views import read_views
from analysis.progress import silent


def test_workers_parse_as_this_process_does(monkeypatch):
    monkeypatch.setattr(parser, "BATCH_CHARACTERS", 60)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    responses = [read_views(f"The {n} cats sat down. A dog saw them.\n\n- Item {n}") for n in range(2, 12)]
    english = parser.Parser("en_core_web_sm", "en", Cache(silent))
    here = english.parse(responses, 0)

    monkeypatch.setattr(parser, "_parse_pieces", None)  # Only other processes can parse from here on.
    assert english.parse(responses, parser.FEWEST_CHARACTERS_FOR_WORKERS) == here
    assert here[3].sentences[:2] == ["The 5 cats sat down.", "A dog saw them."]
    assert here[3].articles == {"DET": 2}
