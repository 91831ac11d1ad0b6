"""How a response is laid out."""

from analysis.metrics.text.response import Response


def length(response: Response) -> float:
    return len(response.text)


def paragraph_density(response: Response) -> float | None:
    return response.density(response.views.paragraphs)


def header_use(response: Response) -> bool:
    return response.views.headings > 0


def list_use(response: Response) -> bool:
    return response.views.list_items > 0


def list_density(response: Response) -> float | None:
    return response.density(response.views.list_items + response.views.bullet_lines)
