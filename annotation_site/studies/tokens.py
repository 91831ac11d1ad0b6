"""Unguessable strings for links and codes."""

from django.utils.crypto import get_random_string

TOKEN_LENGTH = 24


def new_token() -> str:
    return get_random_string(TOKEN_LENGTH)


def new_completion_code() -> str:
    return get_random_string(8, "ACDEFHJKMNPRTWXY3479")  # No two of these look alike.
