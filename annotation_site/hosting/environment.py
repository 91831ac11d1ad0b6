"""The PAIRJURY_* settings of an instance. Reading them creates nothing."""

import ipaddress
import os
import re
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from analysis.errors import InputError

DEFAULT_PUBLIC_URL = "http://127.0.0.1:8000"
PUBLIC_URL_FORM = re.compile(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[\w.~-]+)*/*", re.ASCII | re.I)


def data_folder() -> Path:
    return Path(os.environ.get("PAIRJURY_DATA") or "pairjury-data").expanduser().absolute()


def sqlite_file() -> Path:
    return data_folder() / "pairjury.sqlite3"


def secret_file() -> Path:
    return data_folder() / "secret-key"


def database_url() -> str:
    url = os.environ.get("PAIRJURY_DATABASE_URL", "")
    if url and not url.startswith(("postgres://", "postgresql://", "sqlite:///")):
        raise InputError("Write PAIRJURY_DATABASE_URL like postgresql://USER:PASSWORD@HOST:5432/DATABASE.")
    return url


def secret_key() -> str:
    given = os.environ.get("PAIRJURY_SECRET_KEY", "")
    return secret_file().read_text().strip() if not given and secret_file().exists() else given


def public_url() -> SplitResult:
    text = os.environ.get("PAIRJURY_PUBLIC_URL") or DEFAULT_PUBLIC_URL
    if not PUBLIC_URL_FORM.fullmatch(text.strip()):
        raise InputError(f"PAIRJURY_PUBLIC_URL is '{text}'. Write it like https://example.org/similarity.")
    url = urlsplit(text.strip().rstrip("/"))
    # Browsers leave a default port out of the origin that they send.
    return url._replace(netloc=url.netloc.lower().removesuffix(":443" if url.scheme == "https" else ":80"))


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
