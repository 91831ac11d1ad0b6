from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from analysis import InputError, score
from analysis.config.settings import MetricSettings
from analysis.metrics import cache, corpus, pairs
from analysis.metrics.scorer import Scorer
from tests.support.metrics import WITHOUT_MODELS, pair_table, scored

TEXTS = [f"Text {number} says {'very ' * number}little." for number in range(30)]
RING = list(zip(TEXTS, TEXTS[1:] + TEXTS[:1], strict=True))


def test_rows_keep_their_order_and_ids():
    table = pair_table(("abc", "a"), ("a", "a"), ("a", "abcde")).assign(pair_id=["z", "007", "NA"])
    scores = score(table, ["length"], settings=MetricSettings(include=["bleu"], language="en"))
    assert scores.to_dict("list") == {"pair_id": ["z", "007", "NA"], "length": [-2, 0, -4]}
    assert (scores.attrs["signatures"], scores.attrs["notes"]) == ({"length": "length|v2|language:en"}, {})


def test_responses_are_paired_within_their_prompt():
    rows = [("q", "m", "a"), ("r", "m", "alone"), ("q", "n", "abc"), ("q", "m", "abcdefg")]
    scores = score(pd.DataFrame(rows, columns=["prompt_id", "model", "response"]), "length")
    assert dict(scores.to_numpy()) == {"q|m#1|n#1": -2, "q|m#1|m#2": -6, "q|n#1|m#2": -4}


@pytest.mark.parametrize(("count", "message"), [(1, "No prompt has two"), (6400, "the limit is")])
def test_too_few_or_too_many_pairs_are_refused(count, message):
    with pytest.raises(InputError, match=message):
        score(pd.DataFrame({"prompt": "q", "response": ["a"] * count}), "length")


def test_blocks_and_turns_do_not_change_scores(monkeypatch):
    whole = scored(RING, WITHOUT_MODELS)
    monkeypatch.setattr(pairs, "BLOCK_PAIRS", 7)
    monkeypatch.setattr(pairs, "PREPARED_CHARACTERS", 400)
    pieces = scored(RING, WITHOUT_MODELS)
    pd.testing.assert_frame_equal(pieces, whole)
    assert pieces.attrs == whole.attrs


def test_own_metric_is_a_column_like_any_other():
    def same_start(a, b):
        return a[0] == b[0] if a else None

    scores = score(pair_table(("ab", "ac"), ("ab", "b"), ("", "b")), [], custom={"start": same_start})
    np.testing.assert_array_equal(scores["start"], [1, 0, np.nan])
    assert "same_start" in scores.attrs["signatures"]["start"]
    assert "1 pair" in scores.attrs["notes"]["start"]


@pytest.mark.parametrize(
    ("custom", "message"),
    [({"bleu": max}, "built-in"), ({"mine": max}, "gave 'b' for p"), ({}, "at least one")],
)
def test_mistakes_in_own_metrics(custom, message):
    with pytest.raises(InputError, match=message):
        score(pair_table(("a", "b")), [], custom=custom)


@pytest.mark.parametrize(
    "text", ["Кошка сидит на окне и спит.", "猫坐在窗台上睡觉。", "बिल्ली खिड़की पर सो रही है।"]
)
def test_other_scripts_overlap_but_get_no_english_measures(text):
    overlap, english = ["bleu", "rouge_l", "jaccard", "word_cosine"], ["concreteness", "opening_template"]
    scores = scored([(text, text), (text, text[:-4])], overlap + english)
    assert scores.loc[0, overlap].tolist() == pytest.approx([1] * 4)
    assert scores.loc[1, overlap].between(0.1, 0.99).all()
    assert scores[english].isna().all(axis=None)
    assert "not in English" in scores.attrs["notes"]["opening_template"]


def test_another_language_keeps_the_metrics_that_apply():
    empty = ["concreteness", "pos_profile", "emotion_profile"]
    scores = scored([("très été", "très ôté")], ["rouge_l", "word_frequency", *empty], language="fr")
    assert scores.loc[0, "rouge_l"] == 0.5
    assert scores.loc[0, "word_frequency"] < 0
    assert scores[empty].isna().all(axis=None)
    assert all("'fr'" in scores.attrs["notes"][name] for name in empty)


def test_nothing_to_compare():
    prepared = Scorer(WITHOUT_MODELS).prepare([])
    assert {len(values) for values in prepared.compare([], []).values()} == {0}


def test_an_interrupted_run_resumes(monkeypatch):
    monkeypatch.setattr(cache, "SAVE_EVERY", 1)
    read_views, seen = corpus.read_views, []

    def interrupted_once(text):
        seen.append(text)
        if len(seen) == 10:
            raise KeyboardInterrupt
        return read_views(text)

    monkeypatch.setattr(corpus, "read_views", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        scored(RING, ["bleu"], language="en")
    assert scored(RING, ["bleu"], language="en")["bleu"].notna().all()
    assert len(seen) == len(TEXTS) + 1


def test_runs_can_share_the_cache(monkeypatch):
    monkeypatch.setattr(cache, "SAVE_EVERY", 200)
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: scored(RING, ["bleu"]), range(4))
    assert all(first.equals(other) for other in others)


def test_a_damaged_cache_is_named(cache_folder):
    cache_folder.mkdir()
    (cache_folder / "metrics.sqlite3").write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match=r"metrics\.sqlite3.*Delete it"):
        scored(RING, ["bleu"])
