"""How many calls go to a server at once: half as many when it is busy, and slowly more again."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Throttle:
    def __init__(self, most: int) -> None:
        self.successes = 0
        self._most, self._allowed, self._running = most, float(most), 0
        self._paused_until = self._halved_at = 0.0
        self._stopped = threading.Event()
        self._changed = threading.Condition()

    @property
    def stopped(self) -> bool:
        return self._stopped.is_set()

    def stop(self) -> None:
        """Ends every wait."""
        self._stopped.set()
        with self._changed:
            self._changed.notify_all()

    def sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._changed:
            while not self.stopped:
                pause = self._paused_until - time.monotonic()
                if pause <= 0 and self._running < int(self._allowed):
                    break
                self._changed.wait(pause if pause > 0 else None)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def succeeded(self) -> None:
        with self._changed:
            self.successes += 1
            self._allowed = min(self._most, self._allowed + 1 / self._allowed)

    def busy(self, sent_at: float, pause: float) -> None:
        """The calls that were already under way at the last halving do not halve it again."""
        with self._changed:
            now = time.monotonic()
            self._paused_until = max(self._paused_until, now + pause)
            if sent_at > self._halved_at:
                self._allowed, self._halved_at = max(1, self._allowed / 2), now
