"""The headers that pairjury knows."""

import re

from analysis.tables.table import header_key

# The same for pairs, ratings and scores, so that a column means one thing to every command.
PAIR_SPELLINGS = ("pair_id", "pair", "item_id", "item", "id", "instance_id")
ID_HEADER = re.compile(r"[\W_](?i:id)$|[a-z]I[dD]$")

SIDES = (
    *((f"{stem}_a", f"{stem}_b") for stem in ("response", "text", "sentence", "output", "answer")),
    *((f"{stem}1", f"{stem}2") for stem in ("sentence", "response", "text", "output", "answer")),
    *(("completion_a", "completion_b"), ("conversation_a", "conversation_b"), ("chosen", "rejected")),
)
# Our name for each column of responses and pairs, and the other headers that mean the same.
TEXT_SPELLINGS: dict[str, tuple[str, ...]] = {
    "prompt": ("instruction", "question"),
    "input": (),
    "prompt_id": (),
    "response": (
        *("output", "answer", "completion", "text", "generations", "responses", "prediction"),
        *("generation", "generated_text", "model_output", "model_response", "model_answer"),
    ),
    "model": ("generator", "model_name", "model_id", "system"),
    "source": (),
    "category": (),
    "reference": ("reference_answer",),
    "pair_id": PAIR_SPELLINGS[1:],
    "response_a": tuple(first for first, _ in SIDES[1:]),
    "response_b": tuple(second for _, second in SIDES[1:]),
    "model_a": ("model1", "generator1"),
    "model_b": ("model2", "generator2"),
    "kind": (),
}
RESPONSE_LISTS = ("generations", "responses", "completions")
# What files without the prompts' text call a prompt's id.
PROMPT_KEYS = ("prompt_id", "question_id", "uid", "custom_id", "doc_id")

# Headers that name the rated model, as `header_key` writes them.
MODEL_KEYS = ("model", "modelid", "modelname", "system", "systemid", "systemname", "sysid", "sysname")
# A prompt is a sentence or an order. The name of a model or a person is neither.
SENTENCE = re.compile(
    r"\n|[.!?:。]$|(?:\S+\s+){5}|^(?:you|be|act|answer|respond|reply|write|speak|use|keep|always|never)\s",
    re.IGNORECASE,
)

RATER_WORDS = ("annotator", "rater", "worker", "coder", "judge", "participant")
ANNOTATOR_SPELLINGS = (
    *(word + ending for word in RATER_WORDS for ending in ("", "_id")),
    *("evaluator", "evaluator_id", "labeler", "labeller", "annotator_name", "prolific_pid"),
    *("user_id", "user", "username", "reviewer", "reviewer_id"),
)
# Our name for each column of ratings that is no scale, and all the headers for it.
RATING_SPELLINGS: dict[str, tuple[str, ...]] = {
    "annotator": ANNOTATOR_SPELLINGS,
    **{
        name: (name,)
        for name in (
            "prompt_id",
            "kind",
            "counted",
            "model",
            "model_a",
            "model_b",
            "sampling_weight",
            "scale",
        )
    },
}
# Columns that describe a row without measuring anything. The last two are pandas' own row numbers.
DESCRIPTIVE = {
    header_key(name)
    for name in (
        *(*PAIR_SPELLINGS, "prompt", "model", "model_a", "model_b", "response_a", "response_b"),
        *("sample_a", "sample_b", "row_a", "row_b", "kind", "stratum", "sampling_weight"),
        *("", "index", "Unnamed: 0"),
    )
}


def is_descriptive(header: str) -> bool:
    return header_key(header) in DESCRIPTIVE or bool(ID_HEADER.search(header))
