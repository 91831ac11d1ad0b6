from analysis.metrics.cache import Cache
from analysis.metrics.models import parser
from analysis.metrics.text.views import read_views
from analysis.progress import silent


def test_a_helper_parses_as_this_process_does(two_cores, monkeypatch):
    monkeypatch.setattr(parser, "BATCH_CHARACTERS", 60)
    responses = [read_views(f"The {n} cats sat down. A dog saw them.\n\n- Item {n}") for n in range(2, 12)]
    english = parser.Parser("en_core_web_sm", "en", Cache(silent))
    batches_here, parse = [], parser._parse_pieces
    monkeypatch.setattr(parser, "_parse_pieces", lambda *given: batches_here.append(1) or parse(*given))

    with english.helpers_for(parser.CHARACTERS_PER_HELPER) as helpers:
        alone, batches = english.parse(responses), len(batches_here)
        helpers[0].started.result()
        assert english.parse(responses, helpers) == alone

    assert len(batches_here) <= 2 * batches - 2
    assert alone[3].sentences[:2] == ["The 5 cats sat down.", "A dog saw them."]
    assert alone[3].articles == {"DET": 2}
