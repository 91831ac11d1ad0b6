import pytest


@pytest.fixture
def ada(db):
    from tests.support.api import Script

    return Script("ada")


@pytest.fixture
def study(ada):
    from tests.support.studies import make_study

    return make_study(owner=ada.user)
