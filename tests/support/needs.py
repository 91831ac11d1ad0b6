import os

import pytest


def require(present, what):
    """A missing program skips a test on a laptop and fails it in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
