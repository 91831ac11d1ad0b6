import pytest


@pytest.fixture
def ada(db):
    from tests.support.researcher import Researcher  # pytest can load this file before Django is set up.

    return Researcher("ada")
