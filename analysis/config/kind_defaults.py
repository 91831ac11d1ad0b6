"""The defaults that depend on the kind of study. Those of a similarity study are the fields' own."""

from collections.abc import Sequence
from typing import Any

from analysis.config.questions import SIMILARITY_LABELS, Scale
from analysis.config.wording import DEFAULT_TEXTS, PracticePair, default_consent
from analysis.kinds import Level, StudyKind

# What `init --template` and the console's New study page set.
TEMPLATES: dict[str, dict[str, Any]] = {
    "similarity": {},
    "preference": {"scales": [{"name": "preference", "type": "preference"}]},
    "quality": {"design": {"show": "single"}, "scales": [{"name": "quality", "type": "points"}]},
}


def scale_defaults(scale: Scale, kind: StudyKind) -> dict[str, Any]:
    """Rewording or translating a default scale must not lose its question or its attention check."""
    if scale.level == Level.PREFERENCE:
        return DEFAULT_TEXTS[StudyKind.PREFERENCE]["scales"].get(scale.name, {})
    if scale.level != Level.ORDINAL:
        return {}
    if kind == StudyKind.SINGLE:
        texts = DEFAULT_TEXTS[kind]
        return {"labels": texts["labels"]} | texts["scales"].get(scale.name, {})
    if not (texts := DEFAULT_TEXTS["scales"].get(scale.name)):
        return {}
    return texts | ({"identical": 5} if len(scale.labels) == len(SIMILARITY_LABELS) else {})


def kind_defaults(kind: StudyKind, scales: Sequence[Scale], catch_has_answer: bool) -> dict[str, Any]:
    """By the keys of study.toml."""
    if kind == StudyKind.SIMILARITY:
        return {}
    texts, single = DEFAULT_TEXTS[kind], kind == StudyKind.SINGLE
    instructed = single or not catch_has_answer
    asked = [scale.name for scale in scales if scale.level != Level.TEXT]
    practice = [
        PracticePair(
            **pair
            | {
                "feedback": {
                    name: pair["feedback"].get(name, DEFAULT_TEXTS["any_feedback"]) for name in asked
                }
            }
        )
        for pair in texts["practice"]
    ]
    return {
        "title": texts["title"],
        "design": {"halo_pairs": 0, "swap_sides": not single} | ({"catch_pairs": 0} if instructed else {}),
        "quality": {"instructed_check": instructed},
        "text": texts["text"] | {"practice": practice, "consent": default_consent(texts["invitation"])},
    }
