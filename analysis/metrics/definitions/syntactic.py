"""How a response builds its sentences."""

from analysis.metrics.text.response import Response

FUNCTION_TAGS = ("ADP", "CCONJ", "SCONJ", "PRON", "AUX", "PART")


def pos_profile(response: Response) -> dict[str, int] | None:
    return response.parse.tags if response.words else None


def dependency_profile(response: Response) -> dict[str, int] | None:
    return response.parse.relations if response.words else None


def function_word_profile(response: Response) -> dict[str, int]:
    """An article counts as one whatever its tag, and in no other class."""
    tags, articles = response.parse.tags, response.parse.articles
    others = {tag: tags.get(tag, 0) - articles.get(tag, 0) for tag in FUNCTION_TAGS}
    return {"article": sum(articles.values()), **others}


def function_word_density(response: Response) -> float | None:
    return response.density(sum(function_word_profile(response).values()))
