"""Files to save, for pages and API alike."""

from pathlib import PurePath

from django.http import HttpResponse
from django.utils.http import content_disposition_header

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MEDIA_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".toml": "application/toml",
    ".txt": "text/plain; charset=utf-8",
    ".xlsx": XLSX,
    ".zip": "application/zip",
}


def download(name: str, content: bytes | str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    return HttpResponse(content, content_type=MEDIA_TYPES[PurePath(name).suffix], headers=headers)


def download_lines(name: str, lines: list[str]) -> HttpResponse:
    return download(name, "".join(f"{line}\n" for line in lines))
