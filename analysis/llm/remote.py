"""A model behind an OpenAI-compatible endpoint, asked from several threads."""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from queue import Empty, SimpleQueue
from typing import Any

import httpx2
import openai

from analysis.limits import MAX_REPLY_BYTES
from analysis.llm.calls import Call, Failure, Keep, Reply
from analysis.llm.completions import CallError, Trouble, read_completion, status_error
from analysis.llm.endpoints import Endpoint, describe_decoding
from analysis.llm.throttle import Throttle

# The waits double from the first. A busy server gets two minutes, since most limits are for a minute.
FIRST_WAIT_SECONDS = 0.5
ATTEMPTS = {Trouble.PASSING: 6, Trouble.UNREACHABLE: 5, Trouble.BUSY: 9}
LONGEST_WAIT_SECONDS = 300
CONNECT_SECONDS = 10
# A run stops once this many different calls have failed in a row.
FAILURES_IN_A_ROW = 8
TOP_LOGPROBS = 20
# The openai package adds headers from OPENAI_* variables, which were not meant for every server.
HEADERS_SENT = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
# The package reads this one back, to know that the answer is wanted unparsed.
HEADERS_SENT |= {"x-stainless-raw-response"}
# A shorter key is a placeholder such as "ollama", which a reply may well hold by chance.
SECRET_KEY_CHARACTERS = 12
FATAL = {
    Trouble.WRONG_KEY: "the server refused the key. Check it, and that its variable is named.",
    Trouble.WRONG_MODEL: "the server does not know the model or the address ({}). Most end in /v1.",
    Trouble.NO_CREDIT: "the account has no credit left ({}).",
    Trouble.REDIRECTED: "the server redirects, and nothing is sent to an address that you did not name.",
    Trouble.UNREACHABLE: "the server cannot be reached ({}). Check its address, and that it is running.",
    Trouble.BUSY: "the server stays busy ({}). Try later.",
}


class RemoteModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.identity = f"{endpoint.base_url} {endpoint.model}"
        self._endpoint = endpoint
        # What the server has refused so far.
        self._takes_logprobs = self._takes_max_tokens = True

    @property
    def decoding(self) -> str:
        described = describe_decoding(self._endpoint.decoding, self._endpoint.system)
        return f"{described}, otherwise the server's defaults"

    def answer(self, calls: list[Call], keep: Keep) -> Iterator[tuple[Call, Reply | Failure]]:
        self._key, self._tls = self._endpoint.read_key(), httpx2.create_ssl_context()
        self._throttle = Throttle(self._endpoint.concurrency)
        self._failed_in_a_row: list[Call] = []
        self._prompts = len({call.turns for call in calls})
        waiting: SimpleQueue[Call] = SimpleQueue()
        for call in calls:
            waiting.put(call)
        # Outcomes, then None from each thread that has ended.
        outcomes: SimpleQueue[tuple[Call, Reply | Failure] | Exception | None] = SimpleQueue()

        def work() -> None:
            try:
                with self._connect() as client, suppress(Empty):
                    while not self._throttle.stopped:
                        call = waiting.get_nowait()
                        if outcome := self._ask(client, call):
                            if isinstance(outcome, Reply):
                                keep(call, outcome)
                            outcomes.put((call, outcome))
                outcomes.put(None)
            except Exception as error:  # Raised again in the caller's thread.
                outcomes.put(error)

        running = min(self._endpoint.concurrency, len(calls))
        try:
            for _ in range(running):
                # Daemons, so that Ctrl-C does not wait for a server that hangs.
                threading.Thread(target=work, daemon=True).start()
            while running:
                if (outcome := outcomes.get()) is None:
                    running -= 1
                elif isinstance(outcome, Exception):
                    raise outcome
                else:
                    yield outcome
        finally:
            self._throttle.stop()

    def _connect(self) -> openai.OpenAI:
        """One for each thread: a shared pool checks all of its connections for every request."""
        http = openai.DefaultHttpxClient(
            verify=self._tls, follow_redirects=False, event_hooks={"request": [self._set_headers]}
        )
        return openai.OpenAI(
            base_url=self._endpoint.base_url,
            api_key="replaced in _set_headers",
            timeout=httpx2.Timeout(self._endpoint.timeout, connect=CONNECT_SECONDS),
            max_retries=0,
            http_client=http,
        )

    def _set_headers(self, request: httpx2.Request) -> None:
        for name in set(request.headers) - HEADERS_SENT:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _ask(self, client: openai.OpenAI, call: Call) -> Reply | Failure | None:
        """None if the run was stopped first."""
        throttle, attempts, successes = self._throttle, 0, self._throttle.successes
        while True:
            with throttle.slot():
                if throttle.stopped:
                    return None
                options, sent_at = self._options(call), time.monotonic()
                try:
                    reply = self._send(client, call, options)
                except CallError as caught:
                    error = caught
                    if error.trouble == Trouble.BUSY:
                        throttle.busy(sent_at, error.wait)
                else:
                    throttle.succeeded()
                    self._failed_in_a_row = []
                    return reply
            if self._adapt(options, error):
                continue
            # While other calls get through, a busy server is only slow.
            if error.trouble == Trouble.BUSY and throttle.successes > successes:
                attempts, successes = 0, throttle.successes
            attempts += 1
            if attempts >= ATTEMPTS.get(error.trouble, 1) or error.wait > LONGEST_WAIT_SECONDS:
                return self._give_up(call, error)
            throttle.sleep(
                max(error.wait, FIRST_WAIT_SECONDS * 2 ** (attempts - 1) * random.uniform(1, 1.25))
            )

    def _options(self, call: Call) -> dict[str, Any]:
        options = self._endpoint.decoding
        if not self._takes_max_tokens and "max_tokens" in options:
            options["max_completion_tokens"] = options.pop("max_tokens")
        if call.numbers and self._takes_logprobs:
            options |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        return options

    def _adapt(self, options: dict[str, Any], error: CallError) -> bool:
        """Whether the server refused an option that has a substitute, or that can be left out.

        `max_tokens` is tried first because a server that knows only that name ignores the other silently.
        """
        said = error.detail.lower()
        if "max_tokens" in options and "max_completion_tokens" in said:
            self._takes_max_tokens = False
        elif "logprobs" in options and "logprob" in said:
            self._takes_logprobs = False
        else:
            return False
        return True

    def _send(self, client: openai.OpenAI, call: Call, options: dict[str, Any]) -> Reply:
        endpoint, body = self._endpoint, bytearray()
        deadline = time.monotonic() + endpoint.timeout
        try:
            # As `extra_body` the messages skip the package's slow pass over every field.
            with client.chat.completions.with_streaming_response.create(
                model=endpoint.model,
                messages=[],
                extra_body=options | {"messages": call.messages(endpoint.system)},
            ) as response:
                # The package's timeout is for each read, and some servers send blanks while they hang.
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("")
                    if len(body) > MAX_REPLY_BYTES:
                        raise CallError(Trouble.REJECTED, f"the answer is over {MAX_REPLY_BYTES:,} bytes")
        except openai.APIStatusError as error:
            raise status_error(error.status_code, error.body, _asked_wait(error.response.headers)) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise self._connection_error(
                error.__cause__ if isinstance(error, openai.APIError) else error
            ) from None
        if len(self._key) >= SECRET_KEY_CHARACTERS:
            body = body.replace(self._key.encode(), b"[key]")
        return read_completion(bytes(body), with_alternatives=bool(call.numbers))

    def _connection_error(self, cause: BaseException | None) -> CallError:
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            return CallError(Trouble.UNREACHABLE, str(cause) or "no answer")
        if isinstance(cause, httpx2.TimeoutException):
            return CallError(Trouble.PASSING, f"no reply within the timeout of {self._endpoint.timeout:g} s")
        return CallError(Trouble.PASSING, "the connection was dropped")

    def _give_up(self, call: Call, error: CallError) -> Failure:
        detail = " ".join((error.detail.replace(self._key, "[key]") if self._key else error.detail).split())
        detail = detail[:300].rstrip(".")
        if error.trouble != Trouble.PROMPT:
            self._failed_in_a_row.append(call)
        failed = self._failed_in_a_row[:]
        # The samples of one bad prompt do not stop a run that has other prompts.
        prompts = len({call.turns for call in failed})
        if error.trouble in (Trouble.BUSY, Trouble.PASSING) and error.wait > LONGEST_WAIT_SECONDS:
            message = f"the server asks for a wait of {error.wait:,.0f} s ({detail}). Try after that."
        elif error.trouble in FATAL:
            message = FATAL[error.trouble].format(detail)
        elif len(failed) >= FAILURES_IN_A_ROW and prompts >= min(FAILURES_IN_A_ROW, self._prompts):
            message = f"{FAILURES_IN_A_ROW} calls failed in a row ({detail})."
        else:
            return Failure(f"{detail}.")
        self._throttle.stop()
        return Failure(message, fatal=True)


def _asked_wait(headers: httpx2.Headers) -> float:
    """`Retry-After` is a number of seconds or a date."""
    value = headers.get("retry-after", "0")
    with suppress(ValueError):
        return max(0, float(value))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0
