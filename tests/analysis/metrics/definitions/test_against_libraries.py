"""Our array versions give the values of the libraries that define them."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lexicalrichness import LexicalRichness
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenize import tokenize
from sacrebleu import BLEU, CHRF
from scipy.spatial.distance import cosine, jensenshannon

from analysis.metrics.definitions.lexical import mtld
from analysis.metrics.features import feature_array, feature_comparison
from analysis.metrics.scorer import Scorer
from analysis.metrics.text.response import Response
from analysis.metrics.text.views import Views

quick = settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
WORDS = ["the", "The", "cat", "sat,", "on", "mat.", "it's", "3.5", "1,000", "(well-known)", "café", "x2"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=25).map(" ".join)


@quick
@given(st.lists(texts | st.sampled_from(["a", "猫 坐", "zq"]), min_size=1, max_size=4))
def test_chrf(corpus):
    left, right = zip(*product(range(len(corpus)), repeat=2), strict=True)
    expected = [CHRF().sentence_score(a, [b]).score / 100 for a, b in product(corpus, repeat=2)]
    assert list(Scorer(["chrf"]).prepare(corpus).compare(left, right)["chrf"]) == pytest.approx(expected)


@quick
@given(st.lists(texts, min_size=1, max_size=4))
def test_overlap_metrics(corpus):
    left, right = zip(*product(range(len(corpus)), repeat=2), strict=True)
    ours = Scorer(["bleu", "rouge_l", "jaccard", "word_cosine"]).prepare(corpus).compare(left, right)
    bleu = BLEU(lowercase=True, effective_order=True).sentence_score
    for row, (a, b) in enumerate(product(corpus, repeat=2)):
        x, y = Counter(tokenize(a, None)), Counter(tokenize(b, None))
        expected = {
            "bleu": (bleu(a, [b]).score + bleu(b, [a]).score) / 200,
            "rouge_l": RougeScorer(["rougeL"]).score(a, b)["rougeL"].fmeasure,
            "jaccard": len(x & y) / len(x | y),
            "word_cosine": 1 - cosine([x[word] for word in x | y], [y[word] for word in x | y]),
        }
        assert {name: values[row] for name, values in ours.items()} == pytest.approx(expected, abs=1e-9)


@quick
@given(st.integers(50, 300), st.sampled_from([1, 5, 40, 400, 10**9]), st.integers(0, 1000))
def test_mtld(count, vocabulary, seed):
    numbers = np.random.default_rng(seed).integers(vocabulary, size=count)
    text = " ".join(map(str, numbers)).translate(str.maketrans("0123456789", "abcdefghij"))
    assert mtld(Response(text, Views(prose=[text]))) == pytest.approx(LexicalRichness(text).mtld(0.72))


profiles = st.dictionaries(st.sampled_from("abcde"), st.integers(1, 50), min_size=1)


@quick
@given(profiles, profiles)
def test_profiles_compare_by_jensen_shannon_divergence_in_bits(p, q):
    distance = jensenshannon(*([counts.get(key, 0) for key in "abcde"] for counts in (p, q)), base=2)
    compare = feature_comparison("profile", feature_array("profile", [p, q]))
    assert compare(np.array([0]), np.array([1]))[0] == pytest.approx(-(distance**2), abs=1e-9)
