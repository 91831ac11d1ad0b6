"""What two responses say: by their embeddings, and by the words they share."""

import sys
from collections.abc import Callable

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController

from analysis.metrics.arrays import Compare, Sequences, ratio, runs
from analysis.metrics.catalog import DEFINITIONS
from analysis.metrics.corpus import Corpus, TextPair
from analysis.metrics.models.encoder import Encoder
from analysis.metrics.text.response import spaced_lower

# Bounds on what one step of a comparison holds in memory.
CELLS = 1_000_000
SENTENCES = 512
MODEL_BATCH_PAIRS = 64
CHRF_ORDER, CHRF_BETA = 6, 2


def embedding(corpus: Corpus, encoder: Encoder) -> Compare:
    vectors = encoder.embed(corpus.texts, "responses")

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        parts = runs(np.full(len(left), vectors.shape[1]), CELLS)
        cosines = [np.einsum("ij,ij->i", vectors[left[part]], vectors[right[part]]) for part in parts]
        return np.concatenate(cosines).clip(-1, 1)

    return compare


def infomatch(corpus: Corpus, encoder: Encoder) -> Compare:
    sentences = Sequences(parse.sentences for parse in corpus.parses)
    vectors = encoder.embed(sentences.vocabulary, "sentences")
    counts = sentences.counts()
    counts.data[np.isnan(vectors[counts.indices, 0])] = 0
    counts.eliminate_zeros()
    sizes = np.diff(counts.indptr)

    # Threads make these small products ten times slower when another program wants a core.
    @ThreadpoolController().wrap(limits=1, user_api="blas")
    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        scores = np.full(len(left), np.nan)
        defined = np.flatnonzero((sizes[left] > 0) & (sizes[right] > 0))
        texts, starts = np.unique(left[defined], return_index=True)
        for text, pairs in zip(texts, np.split(defined, starts[1:]), strict=False):
            own = slice(counts.indptr[text], counts.indptr[text + 1])
            for part in runs(sizes[right[pairs]], 4 * SENTENCES):
                others = counts[right[pairs[part]]]
                scores[pairs[part]] = _match(vectors, counts.indices[own], counts.data[own], others)
        return scores.clip(-1, 1)

    return compare


def _match(vectors: np.ndarray, own: np.ndarray, weights: np.ndarray, others: csr_array) -> np.ndarray:
    """InfoMatch of one text, given as its distinct sentences and their counts, with each row of `others`."""
    theirs, starts = vectors[others.indices], others.indptr[:-1]
    forward, best = np.zeros(len(starts)), np.full(len(theirs), -1.0)
    for start in range(0, len(own), SENTENCES):
        part = slice(start, start + SENTENCES)
        cosines = vectors[own[part]] @ theirs.T
        forward += weights[part] @ np.maximum.reduceat(cosines, starts, axis=1) / weights.sum()
        best = np.maximum(best, cosines.max(axis=0))
    backward = np.add.reduceat(best * others.data, starts) / np.add.reduceat(others.data, starts)
    # The harmonic mean tends to 0 as either side does, and has no meaning once their signs differ.
    return np.where(forward * backward > 0, ratio(2 * forward * backward, forward + backward), 0)


def bleu(corpus: Corpus) -> Compare:
    tokenize = Tokenizer13a()
    tokens = Sequences(tokenize(spaced_lower(views.content)).split() for views in corpus.views)
    orders = list(tokens.ngram_counts(4))
    lengths = np.where(corpus.tokens.lengths[: len(corpus.texts)] > 0, tokens.lengths, np.nan)

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        matches = np.array([_shared(counts, left, right, csr_array.minimum) for counts in orders])
        a, b = lengths[left], lengths[right]
        return (_sentence_bleu(matches, a, b) + _sentence_bleu(matches, b, a)) / 2

    return compare


def _sentence_bleu(matches: np.ndarray, length: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """sacrebleu's sentence score with exponential smoothing and effective order, from 0 to 1."""
    totals = length - np.arange(len(matches))[:, None]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=0))
    logs = np.where(totals > 0, np.log(smoothed / np.maximum(totals, 1)), 0)
    brevity = np.minimum(0, 1 - reference / length)
    return np.exp(brevity + logs.sum(axis=0) / np.minimum(length, len(matches))) * (matches[0] > 0)


def rouge_l(corpus: Corpus) -> Compare:
    tokens = corpus.tokens
    # rapidfuzz reads strings in place, so each token becomes one character if Unicode has enough.
    fits = len(tokens.vocabulary) <= sys.maxunicode
    texts = ["".join(map(chr, row.tolist())) if fits else row.tolist() for row in tokens.rows()]
    lengths = np.where(tokens.lengths > 0, tokens.lengths, np.nan)

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        sides = ([texts[text] for text in side.tolist()] for side in (left, right))
        return 2.0 * cpdist(*sides, scorer=LCSseq.similarity, workers=-1) / (lengths[left] + lengths[right])

    return corpus.on_token_rows(compare)


def jaccard(corpus: Corpus) -> Compare:
    present = corpus.tokens.counts().sign()
    sizes = np.where(corpus.tokens.lengths > 0, present.sum(axis=1), np.nan)

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        both = _shared(present, left, right, csr_array.multiply)
        return both / (sizes[left] + sizes[right] - both)

    return corpus.on_token_rows(compare)


def word_cosine(corpus: Corpus) -> Compare:
    counts = corpus.tokens.counts().astype(float)
    squares = counts.power(2).sum(axis=1)

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return ratio(
            _shared(counts, left, right, csr_array.multiply), np.sqrt(squares[left] * squares[right])
        )

    return corpus.on_token_rows(compare)


def chrf(corpus: Corpus) -> Compare:
    """sacrebleu's sentence chrF, from 0 to 1, with the left text as hypothesis and the right as reference."""
    characters = Sequences(list("".join(text.split())) for text in corpus.texts)
    orders = list(characters.ngram_counts(CHRF_ORDER))
    totals = characters.lengths - np.arange(CHRF_ORDER)[:, None]

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        matches = np.array([_shared(counts, left, right, csr_array.minimum) for counts in orders])
        # An order counts only if both texts are that long.
        used = ((totals[:, left] > 0) & (totals[:, right] > 0)).sum(axis=0)
        precision, recall = (
            ratio((matches / np.maximum(totals[:, side], 1)).sum(axis=0), used) for side in (left, right)
        )
        score = ratio((1 + CHRF_BETA**2) * precision * recall, CHRF_BETA**2 * precision + recall)
        return np.where(precision == 0, 0, score)

    return compare


def bertscore(corpus: Corpus) -> Compare:
    model = corpus.models.token_matcher
    return _by_model(corpus, "bertscore", model.signature, model.f1)


def cross_encoder(corpus: Corpus) -> Compare:
    model = corpus.models.cross_encoder
    return _by_model(corpus, "cross_encoder", model.signature, model.score)


def _by_model(corpus: Corpus, name: str, signature: str, score: Callable[..., list[float]]) -> Compare:
    def score_texts(pairs: list[TextPair]) -> list[float]:
        return score([(pair.a, pair.b) for pair in pairs])

    cached = corpus.by_pair(name, f"{DEFINITIONS}|{name}|{signature}", score_texts, MODEL_BATCH_PAIRS)
    filled = np.array([bool(text.strip()) for text in corpus.texts])

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        scores, defined = np.full(len(left), np.nan), filled[left] & filled[right]
        scores[defined] = cached(left[defined], right[defined])
        return scores

    return compare


def _shared(counts: csr_array, left: np.ndarray, right: np.ndarray, combine: Callable) -> np.ndarray:
    """For each pair, the sum of `combine` over its two rows."""
    sizes = np.diff(counts.indptr)
    parts = runs(sizes[left] + sizes[right], CELLS)
    sums = [combine(counts[left[part]], counts[right[part]]).sum(axis=1) for part in parts]
    return np.concatenate(sums, dtype=float)
