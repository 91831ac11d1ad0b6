"""Each response's own values of the scalar, profile and binary metrics."""

import json
from collections.abc import Mapping
from functools import cache as memoize
from hashlib import blake2b
from pathlib import Path
from typing import Any

from analysis.metrics.cache import Cache
from analysis.metrics.catalog import Metric
from analysis.metrics.models.hub import Unavailable
from analysis.metrics.text.response import Response


def measure(metric: Metric, language: str | None, response: Response) -> Any:
    """The response's value. `language` is the only one that the metric reads, if any.

    Failing that: the language that it could not read (empty for another script), or its `Unavailable`.
    """
    if language and response.language != language:
        return response.language
    if language == "en" and response.in_another_script:
        return ""
    try:
        return metric.function(response)
    except Unavailable as error:
        return error


def measure_cached(
    languages: Mapping[Metric, str | None], responses: list[Response], cache: Cache, signature: str
) -> dict[str, list[Any]]:
    """`measure` for built-in metrics, by name. Each response has one row in the cache for all of them."""
    if not languages:
        return {}
    key, texts = f"{_source_digest()}|{signature}", [response.text for response in responses]
    rows = {text: json.loads(row) for text, row in cache.read(key, texts).items()}
    fresh = {
        response.text: [measure(metric, language, response) for metric, language in languages.items()]
        for response in responses
        if response.text not in rows
    }
    # What is unavailable today may be installed tomorrow.
    if whole := [
        text for text, row in fresh.items() if not any(isinstance(cell, Unavailable) for cell in row)
    ]:
        cache.write(key, {text: json.dumps(fresh[text]).encode() for text in whole})
    rows |= fresh
    return {metric.name: [rows[text][at] for text in texts] for at, metric in enumerate(languages)}


@memoize
def _source_digest() -> str:
    """So that an edited definition is never answered from the cache."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return blake2b(b"".join(file.read_bytes() for file in files), digest_size=8).hexdigest()
