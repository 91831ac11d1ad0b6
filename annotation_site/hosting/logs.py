"""The site's log, which must never hold a link that opens anything."""

import logging
import re

from annotation_site.studies.tokens import TOKEN_LENGTH

# Every secret is one long run of URL-safe characters: a step of a path, or a value that an error quotes.
SECRET = re.compile(
    rf"(?<=/)[\w:-]{{{TOKEN_LENGTH},}}(?![\w.])|(?<=['( ])[A-Za-z0-9]{{{TOKEN_LENGTH}}}(?=['),])"
)


class RedactingFormatter(logging.Formatter):
    """Django logs the path of a failed request, and a database quotes the row that it refuses."""

    def format(self, record: logging.LogRecord) -> str:
        return SECRET.sub("[secret]", super().format(record))
