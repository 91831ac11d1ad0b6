"""The one way to ask a model: kept replies first, then its server or the model itself."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from analysis.errors import InputError, plural
from analysis.limits import MAX_CALLS
from analysis.llm.calls import Backend, Call, Failure, Reply
from analysis.llm.endpoints import Endpoint
from analysis.llm.local import LocalModel
from analysis.llm.remote import RemoteModel
from analysis.llm.store import ReplyStore
from analysis.progress import Progress, silent

FAILURES_SHOWN = 3


@dataclass
class Usage:
    """One model's share of a run. The tokens are those of the calls made, not of the replies reused."""

    model: str
    calls: int = 0
    reused: int = 0
    made: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    stopped: str = ""  # Why no further call was started.

    @property
    def missing(self) -> int:
        return self.calls - self.reused - self.made

    @property
    def spent(self) -> str:
        return (
            f"{self.model}: {plural(self.made, 'call')} made and {self.reused:,} reused; "
            f"{self.tokens_in:,} tokens in and {self.tokens_out:,} out."
        )

    @property
    def shortfall(self) -> str:
        failures = [f"{count:,} failed: {why}" for why, count in self.failures.most_common(FAILURES_SHOWN)]
        causes = f"Stopped: {self.stopped}" if self.stopped else " ".join(failures)
        return f"{self.model}: no reply to {self.missing:,} of {plural(self.calls, 'call')}. {causes}"


@dataclass(frozen=True)
class ModelRun:
    """What `generate` or `judge` got. `rows` leaves out whatever a failed call was for."""

    rows: pd.DataFrame
    usage: list[Usage]
    notes: list[str]

    def complete_rows(self) -> pd.DataFrame:
        """`rows`, with the usage and the notes in its `attrs`. Raises ShortRun if a call has no reply."""
        if short := [usage.shortfall for usage in self.usage if usage.missing]:
            advice = "The replies so far are kept: run it again to make only the missing calls."
            raise ShortRun("\n".join([*short, advice]), self.rows)
        self.rows.attrs = {"usage": [usage.spent for usage in self.usage], "notes": self.notes}
        return self.rows


class ShortRun(InputError):
    """Some calls got no reply. `rows` has what the others gave."""

    def __init__(self, message: str, rows: pd.DataFrame | None = None) -> None:
        super().__init__(message)
        self.rows = rows


class ModelClient:
    def __init__(self, endpoint: Endpoint, progress: Progress = silent) -> None:
        self.endpoint, self.usage, self._progress = endpoint, Usage(endpoint.name), progress
        self.backend: Backend = LocalModel(endpoint) if endpoint.local else RemoteModel(endpoint)
        self._store = ReplyStore([endpoint.name, self.backend.identity, endpoint.decoding, endpoint.system])

    def kept(self, calls: Iterable[Call]) -> dict[Call, Reply]:
        """The replies that earlier runs got. Nothing is sent."""
        distinct = set(calls)
        replies = self._store.read(distinct)
        self.usage.calls += len(distinct)
        self.usage.reused += len(replies)
        return replies

    def ask(self, calls: Sequence[Call]) -> dict[Call, Reply]:
        """The reply to each call that got one. `usage` says why any did not."""
        usage, replies = self.usage, self.kept(calls)
        missing = [call for call in dict.fromkeys(calls) if call not in replies]
        if not missing or usage.stopped:
            return replies
        self._report()
        with self._store.writing() as keep:
            for call, outcome in self.backend.answer(missing, keep):
                if not isinstance(outcome, Failure):
                    replies[call] = outcome
                    usage.made += 1
                    usage.tokens_in += outcome.tokens_in
                    usage.tokens_out += outcome.tokens_out
                elif outcome.fatal:
                    usage.stopped = usage.stopped or outcome.message
                else:
                    usage.failures[outcome.message] += 1
                self._report()
        return replies

    def _report(self) -> None:
        usage = self.usage
        stage = f"Asking {usage.model} ({plural(usage.tokens_in + usage.tokens_out, 'token')})"
        self._progress(stage, usage.calls - usage.missing + usage.failures.total(), usage.calls)


def open_clients(endpoints: Sequence[Endpoint], progress: Progress) -> list[ModelClient]:
    """Finds a missing key or local model before the first call to any of them is paid for."""
    for endpoint in endpoints:
        endpoint.read_key()
    return [ModelClient(endpoint, progress) for endpoint in endpoints]


def count_calls(endpoints: Sequence[Endpoint], calls: Sequence[Call]) -> pd.DataFrame:
    """For each model: `calls` in all, those `kept` from earlier runs, and those `to_make`."""
    rows = []
    for client in map(ModelClient, endpoints):
        client.kept(calls)
        rows.append((client.usage.model, client.usage.calls, client.usage.reused, client.usage.missing))
    return pd.DataFrame(rows, columns=["model", "calls", "kept", "to_make"])


def check_call_count(calls: int, remedy: str) -> None:
    if calls > MAX_CALLS:
        raise InputError(f"That makes {calls:,} calls; the limit is {MAX_CALLS:,}. {remedy}")
