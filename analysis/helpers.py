"""Helper processes, which share work that holds the GIL with this process.

`multiprocessing` would run a user's script again, or else fork, which is unsafe beside threads.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, TypeVar, cast

Result = TypeVar("Result")
# One item in hand and one in reserve keep a helper busy.
QUEUE_LENGTH = 2


class Helper:
    """One process. It runs `set_up`, and then whatever it is sent, in order."""

    def __init__(self, set_up: Callable[[], object]) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._thread = ThreadPoolExecutor(1)
        self._sent: list[Future[Any]] = []
        self.started = self.send(set_up)

    def send(self, function: Callable[..., Result], *arguments: object) -> Future[Result]:
        self._sent.append(future := self._thread.submit(self._call, pickle.dumps((function, arguments))))
        return future

    @property
    def waiting(self) -> int:
        self._sent = [future for future in self._sent if not future.done()]
        return len(self._sent)

    def end(self) -> None:
        self.process.kill()
        self._thread.shutdown(cancel_futures=True)
        with suppress(BrokenPipeError), self.process:
            pass  # Closes its pipes and waits for it.

    def _call(self, request: bytes) -> Any:
        requests, replies = cast(tuple[IO[bytes], IO[bytes]], (self.process.stdin, self.process.stdout))
        requests.write(request)
        requests.flush()
        return pickle.load(replies)


@contextmanager
def start_helpers(most: int, set_up: Callable[[], object]) -> Iterator[list[Helper]]:
    """A helper for each further core. Nothing waits for them, so start them early."""
    from joblib import cpu_count  # It knows the limits of containers, and obeys LOKY_MAX_CPU_COUNT.

    with ExitStack() as running:
        helpers = []
        for _ in range(min(most, cpu_count() - 1)):
            helpers.append(helper := Helper(set_up))
            running.callback(helper.end)
        yield helpers


def share(
    helpers: Sequence[Helper],
    function: Callable[[Any], Result],
    items: Sequence[Any],
    prepare: Callable[[Any], Any] = lambda item: item,
) -> list[Result]:
    """`function(prepare(item))` for each item. `prepare` always runs in this process.

    This process does what no helper is ready for, and again what one fails at, so errors arise here.
    """
    results: dict[int, Result] = {}
    sent: dict[int, Future[Result]] = {}
    for at, item in enumerate(items):
        ready = (helper for helper in helpers if helper.started.done() and helper.process.poll() is None)
        idlest = min(ready, key=lambda helper: helper.waiting, default=None)
        # Shorter queues near the end, so that all finish together.
        if idlest and idlest.waiting < min(QUEUE_LENGTH, len(items) - at - 1):
            sent[at] = idlest.send(function, prepare(item))
        else:
            results[at] = function(prepare(item))
    for at, future in sent.items():
        results[at] = function(prepare(items[at])) if future.exception() else future.result()
    return [results[at] for at in range(len(items))]


def _serve() -> None:
    """A helper's life, which ends with its input or at the first error."""
    gc.set_threshold(100_000)  # Imports make many objects, and little garbage.
    with os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # What a library prints must not mix with the replies.
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            pickle.dump(function(*arguments), replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
