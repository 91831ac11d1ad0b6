import logging
import re

from annotation_site.studies.tokens import TOKEN_LENGTH

logger = logging.getLogger("pairjury")

# Every secret in a link is one long run of URL-safe characters.
SECRET = re.compile(rf"/[\w:-]{{{TOKEN_LENGTH},}}(?=/|\s|$)")


class RedactingFormatter(logging.Formatter):
    """Django logs the path of a failed request, and a path can be someone's key."""

    def format(self, record: logging.LogRecord) -> str:
        return SECRET.sub("/[secret]", super().format(record))
