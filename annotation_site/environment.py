"""The PAIRJURY_* settings of an instance. Reading them creates nothing."""

import ipaddress
import os
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from analysis.errors import InputError

DEFAULT_PUBLIC_URL = "http://127.0.0.1:8000"


def data_folder() -> Path:
    return Path(os.environ.get("PAIRJURY_DATA") or "pairjury-data").expanduser().absolute()


def sqlite_file() -> Path:
    return data_folder() / "pairjury.sqlite3"


def secret_file() -> Path:
    return data_folder() / "secret-key"


def database_url() -> str:
    return os.environ.get("PAIRJURY_DATABASE_URL", "")


def secret_key() -> str:
    given = os.environ.get("PAIRJURY_SECRET_KEY", "")
    return secret_file().read_text().strip() if not given and secret_file().exists() else given


def public_url() -> SplitResult:
    text = os.environ.get("PAIRJURY_PUBLIC_URL") or DEFAULT_PUBLIC_URL
    url = urlsplit(text.strip().rstrip("/"))
    if url.scheme not in ("http", "https") or not url.hostname or url.query or url.fragment:
        raise InputError(f"PAIRJURY_PUBLIC_URL is '{text}'. Write it like https://example.org/studies.")
    # Browsers leave a default port out of the origin that they send.
    return url._replace(netloc=url.netloc.lower().removesuffix(":443" if url.scheme == "https" else ":80"))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
