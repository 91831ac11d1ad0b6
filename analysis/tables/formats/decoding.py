import re

from charset_normalizer import from_bytes

from analysis.errors import InputError

# Nearly any bytes pass as Windows-1252, but no word written in it has five accented letters running.
ANOTHER_ALPHABET = re.compile("[À-ÖØ-öø-ÿ]{5}")


def decode(name: str, content: bytes) -> str:
    """The text, with every line ending as a newline."""
    # Take the first encoding that fits the bytes. Left to judge the words, the detector reads some
    # UTF-8 as Windows-1252, and obeys a `charset=` that a response merely quotes.
    text = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if text is None or (text.encoding == "cp1252" and ANOTHER_ALPHABET.search(str(text))):
        raise InputError(f"{name}: this is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")
