"""What two responses say: by their embeddings, and by the words they share."""

import sys
from collections.abc import Callable, Iterator
from importlib.metadata import version

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController

from analysis.metrics.arrays import CELLS, Compare, Sequences, occurrences, ratio, row_products, runs
from analysis.metrics.catalog import DEFINITIONS
from analysis.metrics.corpus import Corpus, TextPair
from analysis.metrics.models.encoder import Encoder
from analysis.metrics.text.response import spaced_lower

# A bound on what one step of InfoMatch holds in memory.
SENTENCES = 512
# Left texts are matched together up to this many sentences, since they often share their right texts.
LEFT_SENTENCES = 64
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
        for pairs in _neighbourhoods(left[defined], right[defined], sizes):
            (lefts, at_left), (rights, at_right) = (
                np.unique(side[defined[pairs]], return_inverse=True) for side in (left, right)
            )
            scores[defined[pairs]] = _match(vectors, counts[lefts], counts[rights])[at_left, at_right]
        return scores.clip(-1, 1)

    return compare


def _neighbourhoods(left: np.ndarray, right: np.ndarray, sizes: np.ndarray) -> Iterator[np.ndarray]:
    """Groups of pairs among few texts, given pairs sorted by `left` and each text's number of sentences."""
    texts, starts = np.unique(left, return_index=True)
    ends = np.append(starts[1:], len(left))
    for part in runs(sizes[texts], LEFT_SENTENCES):
        pairs = np.arange(starts[part.start], ends[part.stop - 1])
        others, at = np.unique(right[pairs], return_inverse=True)
        for chunk in runs(sizes[others], 4 * SENTENCES):
            yield pairs[(chunk.start <= at) & (at < chunk.stop)]


def _match(vectors: np.ndarray, own: csr_array, others: csr_array) -> np.ndarray:
    """InfoMatch of each row of `own` with each row of `others`. A row counts a text's distinct sentences."""
    theirs, starts = vectors[others.indices], others.indptr[:-1]
    owners = np.repeat(np.arange(own.shape[0]), np.diff(own.indptr))
    forward, best = np.zeros((own.shape[0], len(starts))), np.full((own.shape[0], len(theirs)), -1.0)
    for start in range(0, own.nnz, SENTENCES):
        part = slice(start, start + SENTENCES)
        cosines = vectors[own.indices[part]] @ theirs.T
        matched = np.maximum.reduceat(cosines, starts, axis=1)
        for text in np.unique(owners[part]):
            rows = owners[part] == text
            forward[text] += own.data[part][rows] @ matched[rows]
            np.maximum(best[text], cosines[rows].max(axis=0), out=best[text])
    forward /= own.sum(axis=1)[:, None]
    backward = np.add.reduceat(best * others.data, starts, axis=1) / np.add.reduceat(others.data, starts)
    # The harmonic mean tends to 0 as either side does, and has no meaning once their signs differ.
    return np.where(forward * backward > 0, ratio(2 * forward * backward, forward + backward), 0)


def bleu(corpus: Corpus) -> Compare:
    tokenize, content = Tokenizer13a(), [spaced_lower(views.content) for views in corpus.views]
    key = f"13a|sacrebleu-{version('sacrebleu')}"
    spaced = corpus.models.cache.fetch_json(
        "Splitting words", key, content, lambda batch: map(tokenize, batch)
    )
    tokens = Sequences(text.split() for text in spaced)
    orders = list(map(occurrences, tokens.ngram_counts(4)))
    lengths = np.where(corpus.tokens.lengths[: len(corpus.texts)] > 0, tokens.lengths, np.nan)

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        matches = np.array([row_products(order, left, right) for order in orders])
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
        both = row_products(present, left, right)
        return both / (sizes[left] + sizes[right] - both)

    return corpus.on_token_rows(compare)


def word_cosine(corpus: Corpus) -> Compare:
    counts = corpus.tokens.counts().astype(float)
    squares = counts.power(2).sum(axis=1)

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return ratio(row_products(counts, left, right), np.sqrt(squares[left] * squares[right]))

    return corpus.on_token_rows(compare)


def chrf(corpus: Corpus) -> Compare:
    """sacrebleu's sentence chrF, from 0 to 1, with the left text as hypothesis and the right as reference."""
    characters = Sequences(list("".join(text.split())) for text in corpus.texts)
    orders = list(map(occurrences, characters.ngram_counts(CHRF_ORDER)))
    totals = characters.lengths - np.arange(CHRF_ORDER)[:, None]

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        matches = np.array([row_products(order, left, right) for order in orders])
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
