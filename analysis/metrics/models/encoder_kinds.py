"""Which models give embeddings worth comparing, and what text they expect in front of their input."""

import json
import re
from pathlib import Path
from typing import Any

from analysis.errors import InputError
from analysis.metrics.models.hub import NeedsOwnCode

E5 = re.compile(r"(?:^|[-_])e5[-_](?:small|base|large|mistral)", re.IGNORECASE)
# A text encoder with no head for a task. sentence-transformers averages its token vectors.
PLAIN_ENCODER = re.compile(r"(?:(?<!Head)Model|ForMaskedLM|ForPreTraining)$")


def default_prefix(name: str) -> str | None:
    """What e5's authors put before both texts to measure similarity. None leaves it to the model."""
    short = Path(name).name
    if not E5.search(short):
        return None
    return "Instruct: Retrieve semantically similar text.\nQuery: " if "instruct" in short else "query: "


def check_encoder(name: str, **where: Any) -> None:
    """Refuse, before the weights are fetched, a non-encoder that sentence-transformers would load anyway."""
    import transformers
    from sentence_transformers.util import load_file_path

    def read(file: str) -> Any:
        path = load_file_path(name, file, **where)
        return json.loads(Path(path).read_bytes()) if path else {}

    config = read("config.json")
    architecture = (config.get("architectures") or [""])[0]
    kind = read("config_sentence_transformers.json").get("model_type", "SentenceTransformer")
    if kind != "SentenceTransformer":
        raise _not_an_encoder(name, kind)
    # transformers would put a built-in architecture in its place, partly with random weights.
    if "AutoModel" in config.get("auto_map", {}) and not hasattr(transformers, architecture):
        raise NeedsOwnCode
    if architecture and not PLAIN_ENCODER.search(architecture) and not read("modules.json"):
        raise _not_an_encoder(name, architecture)


def _not_an_encoder(name: str, kind: str) -> InputError:
    if kind == "CrossEncoder" or kind.endswith("ForSequenceClassification"):
        kind = "cross-encoder or classifier"
    return InputError(
        f"The model '{name}' is a {kind}, not a sentence encoder, so its cosines would mean nothing. "
        "Name an embedding model, such as all-mpnet-base-v2, with --encoder or metrics.encoder."
    )
