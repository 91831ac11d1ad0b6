"""Uploaded files, for pages and API alike: the limit on their size, and on their rate."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import RequestDataTooBig
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler

from analysis.errors import InputError
from analysis.limits import MAX_UPLOAD_BYTES
from analysis.tables.reader import Upload
from annotation_site.studies.services.accounts import throttle

TOO_LARGE = f"An upload may be {MAX_UPLOAD_BYTES // 10**6} MB at most. Use `pairjury create` for more."


class TooLarge(RequestDataTooBig, InputError):
    """Raised when a form's fields are first read. Front doors answer it with 413."""


class LimitedUploadHandler(TemporaryFileUploadHandler):
    def handle_raw_input(self, input_data: Any, meta: Any, content_length: int, *_: Any) -> None:
        """Called before the body is read. Django reads no further than Content-Length."""
        if content_length > MAX_UPLOAD_BYTES:
            raise TooLarge(TOO_LARGE)


def accept_uploads(files: Iterable[UploadedFile], user: User) -> list[Upload]:
    """A request's files as the services take them. Raises `Throttled` past the account's rate."""
    throttle.spend("uploads", user.pk)
    return [Upload(file.name or "", file.read()) for file in files]
