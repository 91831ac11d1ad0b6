"""Unguessable strings for links and codes."""

from hashlib import sha256

from django.utils.crypto import get_random_string

TOKEN_LENGTH = 24
CODE_LENGTH = 8
CODE_CHARACTERS = "ACDEFHJKMNPRTWXY3479"  # No two of these look alike.


def new_token() -> str:
    return get_random_string(TOKEN_LENGTH)


def new_completion_code() -> str:
    return get_random_string(CODE_LENGTH, CODE_CHARACTERS)


def code_from(secret: str) -> str:
    """A code like a completion code, which is always the same for one secret."""
    digest = sha256(secret.encode()).digest()[:CODE_LENGTH]
    return "".join(CODE_CHARACTERS[byte % len(CODE_CHARACTERS)] for byte in digest)
