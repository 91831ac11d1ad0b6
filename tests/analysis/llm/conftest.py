from contextlib import ExitStack

import pytest

from tests.support.chat_server import ChatServer


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PAIRJURY_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("PAIRJURY_ENDPOINTS", raising=False)
    monkeypatch.setattr("analysis.llm.remote.FIRST_WAIT_SECONDS", 0.0005)
    return tmp_path


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda respond: servers.enter_context(ChatServer(respond))
