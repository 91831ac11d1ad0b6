import pytest


@pytest.fixture
def visit(live_server, new_page):
    """Opens a study's link. Any script error fails the test."""
    errors = []

    def open_link(study, **context):
        page = new_page(**context)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{live_server.url}/s/{study.secret}/")
        return page

    yield open_link
    assert errors == []
