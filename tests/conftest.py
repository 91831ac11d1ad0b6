import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("PAIRJURY_REFERENCE_DATA")
    if not folder:
        pytest.skip("PAIRJURY_REFERENCE_DATA does not name the folder of public data")
    return Path(folder)
