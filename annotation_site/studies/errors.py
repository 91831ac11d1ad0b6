"""The services' errors. Each front door translates them, and `InputError` itself, in one place."""

from analysis.errors import InputError


class NotFound(InputError):
    """There is no such thing, or this person may not know of it."""


class Forbidden(InputError):
    """A collaborator tried what only the owner may do."""


class Refused(InputError):
    """The request is well formed, but the study's state does not allow it."""


class Throttled(InputError):
    """Past a rate in `analysis.limits`. `wait` is the seconds until the next try can succeed."""

    def __init__(self, message: str, wait: int) -> None:
        super().__init__(message)
        self.wait = wait
