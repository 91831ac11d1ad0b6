"""Bytes to text."""

import re
from pathlib import PurePath

from charset_normalizer import from_bytes

from analysis.errors import InputError, Remedy, UnclearFile

# Nearly any bytes pass as Windows-1252, but no word written in it has five accented letters running.
ANOTHER_ALPHABET = re.compile("[À-ÖØ-öø-ÿ]{5}")
WORD_BEYOND_ASCII = re.compile(r"[A-Za-z]{0,20}[^\0-\x7f](?:[A-Za-z]|[^\0-\x7f]){0,20}")


def decode(name: str, content: bytes) -> str:
    """For files that take no options, such as study.toml."""
    try:
        return decode_with_notes(name, content)[0]
    except UnclearFile as error:
        raise InputError(error.problem) from None


def decode_with_notes(name: str, content: bytes, encoding: str = "") -> tuple[str, tuple[str, ...]]:
    """The text, with every line ending as a newline, and a note if its encoding had to be assumed."""
    text, notes = (_as_named(name, content, encoding), ()) if encoding else _as_detected(name, content)
    return text.replace("\r\n", "\n").replace("\r", "\n"), notes


def _as_named(name: str, content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = f"{name}: line {line} is not in the encoding {encoding}. Correct it, or name another."
    except (LookupError, ValueError):
        problem = f"{name}: there is no encoding '{encoding}'. Usual ones are cp1250, mac_roman and gbk."
    raise UnclearFile(problem, [Remedy("encoding", "NAME", name, draft=True)], name)


def _as_detected(name: str, content: bytes) -> tuple[str, tuple[str, ...]]:
    # Take the first encoding that fits the bytes. Left to judge the words, the detector reads some
    # UTF-8 as Windows-1252, and obeys a `charset=` that a response merely quotes.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None or (match.encoding == "cp1252" and ANOTHER_ALPHABET.search(str(match))):
        problem = f"{name}: the encoding is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        raise UnclearFile(problem, [Remedy("encoding", "NAME", name, draft=True)], name)
    if match.encoding != "cp1252" or not (word := WORD_BEYOND_ASCII.search(str(match))):
        return str(match), ()
    note = (
        f"{PurePath(name).name} is not Unicode, so its encoding was taken to be Windows-1252, which gives "
        f"'{word[0]}'. If that is garbled, save the file as UTF-8, or name its encoding with --encoding."
    )
    return str(match), (note,)
