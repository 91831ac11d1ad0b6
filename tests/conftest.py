import gc
import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from tests.support.needs import require
from tests.support.postgres import Postgres

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="use a throwaway PostgreSQL instead of SQLite")


def pytest_configure(config):
    """Point Django at scratch places, and leave nothing in the environment that could reach real data."""
    if config.getoption("numprocesses") and not hasattr(config, "workerinput"):
        return  # This process only hands out tests. Each worker sets itself up.
    gc.set_threshold(100_000)  # As the command does. It spares a search of all that the libraries hold.
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
    os.environ.pop("PAIRJURY_PUBLIC_URL", None)
    os.environ |= {
        "DJANGO_SETTINGS_MODULE": "annotation_site.settings",
        "PAIRJURY_DATA": str(scratch / "data"),
        "PAIRJURY_CACHE": str(scratch / "cache"),
        "PAIRJURY_SECRET_KEY": "only-for-tests-" * 4,
        # The test runner keeps every core busy, so helper processes would only add work.
        "LOKY_MAX_CPU_COUNT": "1",
        # Playwright's synchronous API runs an event loop, which Django takes for async code.
        "DJANGO_ALLOW_ASYNC_UNSAFE": "true",
    }
    if config.getoption("--postgres") and Postgres.available():
        os.environ["PAIRJURY_DATABASE_URL"] = cleanup.enter_context(Postgres()).url

    from django.conf import settings

    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    if not os.environ.pop("PAIRJURY_DATABASE_URL", None):
        # A file, since an in-memory database hides locking.
        settings.DATABASES["default"]["TEST"] = {"NAME": str(scratch / "test.sqlite3")}
    del os.environ["PAIRJURY_SECRET_KEY"]


def pytest_collection_modifyitems(config, items):
    """The run on PostgreSQL repeats only the tests that use Django's database."""
    if config.getoption("--postgres"):
        items[:] = [
            item
            for item in items
            if item.get_closest_marker("django_db")
            or {"db", "transactional_db", "database_url"} & {*item.fixturenames}
        ]


@pytest.fixture(scope="session", autouse=True)
def _postgres_when_asked_for(pytestconfig):
    if pytestconfig.getoption("--postgres"):
        from django.db import connection

        require(connection.vendor == "postgresql", "PostgreSQL")


@pytest.fixture(scope="module")
def database_url(pytestconfig):
    """For a `Server`: empty for SQLite, or a PostgreSQL of its own in the run with --postgres."""
    if not pytestconfig.getoption("--postgres"):
        yield ""
        return
    with Postgres() as postgres:
        yield postgres.url


@pytest.fixture
def two_cores(monkeypatch):
    """Lets one helper process start."""
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("PAIRJURY_REFERENCE_DATA")
    if not folder:
        pytest.skip("PAIRJURY_REFERENCE_DATA does not name the folder of public data")
    return Path(folder)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # The headless shell is the same engine without the browser's own interface, and far lighter.
        installed = filter(
            None, map(shutil.which, ["chromium-headless-shell", "chromium", "chromium-browser"])
        )
        chromium = next(installed, None)  # With none, Playwright takes its own.
        require(chromium or Path(playwright.chromium.executable_path).exists(), "Chromium")
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser context of its own; the keywords are the context's."""
    contexts = []

    def open_page(**options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options}))
        contexts[-1].set_default_timeout(20_000)
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()
