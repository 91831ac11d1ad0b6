from charset_normalizer import from_bytes

from analysis.errors import InputError


def decode(name: str, content: bytes) -> str:
    # Left unrestricted, the detector takes Windows-1252 for other code pages.
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None:
        raise InputError(f"{name}: this is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return str(text)
