"""Whether studies can be pooled, and which of their metrics."""

from collections.abc import Mapping

from analysis.config.files import parse_config
from analysis.config.settings import StudyConfig
from analysis.config.wording import amended
from analysis.errors import InputError, listing
from analysis.kinds import WEIGHT
from analysis.tables.bundle import Bundle

# The wording that bears on an answer. The consent, the title and the buttons may differ.
COMPARED_WORDING = ("instructions", "practice", "prompt", "response_a", "response_b")


def common_settings(parts: Mapping[str, Bundle]) -> StudyConfig:
    (first_name, first), *others = (
        (name, parse_config(bundle.manifest.get("settings", {}), f"{name}: manifest.json"))
        for name, bundle in parts.items()
    )
    for name, other in others:
        ours, theirs = _asked(first), _asked(other)
        for key in ours | theirs:
            if ours.get(key) != theirs.get(key):
                raise InputError(
                    f"{first_name} and {name} did not ask the same, so they cannot be pooled. {key} is "
                    f"{_differing(ours.get(key), theirs.get(key))} in {first_name}, and "
                    f"{_differing(theirs.get(key), ours.get(key))} in {name}. Analyse each by itself."
                )
    if weighted := [name for name, bundle in parts.items() if WEIGHT in bundle.ratings]:
        raise InputError(
            f"The pairs of {listing(weighted)} are weighted to stand for one pool of candidates, so they "
            "cannot be pooled with another study's. To add ratings to it, extend it."
        )
    return first


def _asked(config: StudyConfig) -> dict[str, object]:
    asked: dict[str, object] = {
        "design.show": config.design.show,
        "scales": [scale.name for scale in config.scales],
    }
    for scale in config.scales:
        asked |= {f"scales.{scale.name}.{key}": value for key, value in scale.model_dump().items()}
    asked["rounds"] = [(round_.scales, round_.instructions) for round_ in config.schedule]
    asked |= {f"text.{key}": getattr(config.text, key) for key in COMPARED_WORDING}
    # What the default says about breaks depends on the recruiting service, and bears on no answer.
    return asked | {"text.instructions": amended(config.text.instructions, "timed")}


def _differing(value: object, other: object) -> str:
    """`value`, from just before where it departs from `other`."""
    shown, compared = repr(value), repr(other)
    alike = next(
        (at for at, pair in enumerate(zip(shown, compared, strict=False)) if pair[0] != pair[1]),
        min(len(shown), len(compared)),
    )
    start = max(0, alike - 30)
    return f"{'...' * (start > 0)}{shown[start : start + 90]}{'...' * (len(shown) > start + 90)}"


def refuse_shared_sittings(parts: Mapping[str, Bundle]) -> None:
    seen: dict[tuple[object, ...], str] = {}
    for name, bundle in parts.items():
        for person in bundle.annotators.itertuples():
            key = (bundle.manifest.get("study"), person.annotator, person.consented_at)
            if (earlier := seen.setdefault(key, name)) != name:
                raise InputError(
                    f"{earlier} and {name} are exports of one study, whose ratings would "
                    "count twice. Give only the later one."
                )


def unlike_metrics(parts: Mapping[str, Bundle]) -> list[str]:
    """Those that were computed in different ways, whose values cannot stand in one column."""
    signatures: dict[str, set[str]] = {}
    for bundle in parts.values():
        for name in bundle.scores.drop(columns="pair_id").dropna(axis=1, how="all"):
            signatures.setdefault(name, set()).add(
                bundle.manifest.get("metrics", {}).get(name, {}).get("signature", "")
            )
    return [name for name, found in signatures.items() if len(found) > 1]
