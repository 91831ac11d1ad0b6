"""The replies that have been paid for, kept so that no run asks for one twice.

Each model and set of settings has one file, to which lines are only added. A run that is killed can
spoil at most the line that it was writing.
"""

import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from typing import Any

from analysis.errors import InputError
from analysis.llm.calls import Call, Keep, Reply
from analysis.metrics.cache import cache_folder


class ReplyStore:
    def __init__(self, settings: Any) -> None:
        self.path = cache_folder() / "replies" / f"{_digest(settings)}.log"

    def read(self, calls: Iterable[Call]) -> dict[Call, Reply]:
        if not self.path.exists():
            return {}
        wanted = {_key(call): call for call in calls}
        found: dict[Call, Reply] = {}
        with self.path.open(encoding="ascii", errors="replace") as lines:
            for line in lines:
                key, _, fields = line.partition(" ")
                if key in wanted:
                    with suppress(ValueError, TypeError):
                        found.setdefault(wanted[key], Reply(**json.loads(fields)))
        return found

    @contextmanager
    def writing(self) -> Iterator[Keep]:
        """Opens the file before any call is made, so that nothing is paid for that could not be kept."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = self.path.open("ab")
        except OSError as error:
            raise InputError(
                f"Replies cannot be kept in {self.path.parent} ({error.strerror}). "
                "Set PAIRJURY_CACHE to another folder."
            ) from error
        lock = threading.Lock()

        def keep(call: Call, reply: Reply) -> None:
            # The line break comes first, to end any line that a killed run left unfinished.
            line = f"\n{_key(call)} {json.dumps(vars(reply))}".encode()
            with lock:
                file.write(line)
                file.flush()

        with file:
            yield keep


def _key(call: Call) -> str:
    return _digest([call.turns, call.draw, repr(call.numbers)])


def _digest(value: Any) -> str:
    return blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=16).hexdigest()
