"""Finding a model in a folder or on Hugging Face, without loading it and without long waits."""

import time
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import Any

from analysis.errors import InputError
from analysis.metrics.cache import Cache

TIMEOUT_SECONDS = 4
# After a request that hung, runs do not ask again for this long.
QUIET_MINUTES = 10


class Unavailable(Exception):
    """A metric cannot be computed here. The message gives the reason and the remedy."""


class WrongLanguage(Unavailable):
    """The metric, or its model, is not for the responses' language."""


class NeedsOwnCode(Exception):
    """Raised by a loader for a model that only the Python code in its repository can build."""


class ModelSource:
    """Where a model's files are, and an `identity` that changes whenever they do."""

    def __init__(self, name: str, setting: str, cache: Cache, marker: str = "config.json") -> None:
        """`setting` is the key or option that names the model; `marker` is a file that any copy of it has."""
        self.name, self._cache = name, cache
        self._options = (
            setting if setting.startswith("--") else f"--{setting.replace('_', '-')} or metrics.{setting}"
        )
        self._revision: str | None = None
        folder = Path(name).expanduser()
        self.is_folder = folder.is_dir()
        if self.is_folder:
            self.name = str(folder)
            self.identity = f"{folder.resolve().name}@{_fingerprint(folder)}"
            return
        from huggingface_hub import try_to_load_from_cache

        try:
            downloaded = try_to_load_from_cache(name, marker)
        except ValueError as error:
            raise self._unavailable("is neither a folder nor the name of a Hugging Face model") from error
        if isinstance(downloaded, str):
            self._revision = Path(downloaded).parent.name
        self.identity = f"{name}@{(self._revision or self._latest_revision())[:12]}"

    def load(self, loader: Callable[..., Any]) -> Any:
        """Call a Hugging Face style loader. If the hub is reachable, a partial download is resumed."""
        offline = self.is_folder
        if self._revision:
            try:
                self._latest_revision()
            except Unavailable:
                offline = True
        try:
            return loader(self.name, revision=self._revision, local_files_only=offline)
        except InputError:
            raise
        except Exception as error:  # Each library has its own errors for files that it cannot use.
            # The libraries raise a plain ValueError for such a model, and name their option in it.
            if isinstance(error, NeedsOwnCode) or "trust_remote_code" in str(error):
                raise Unavailable(
                    f"The model '{self.name}' needs remote code (trust_remote_code), which pairjury does "
                    f"not run. Name another with {self._options}."
                ) from error
            problem = f"could not be loaded ({first_line(error)})"
            if self.is_folder:
                raise Unavailable(
                    f"The model '{self.name}' {problem}. "
                    f"Check its files, or name another with {self._options}."
                ) from error
            raise self._unavailable(problem) from error

    def _latest_revision(self) -> str:
        from huggingface_hub import constants, model_info

        hub = constants.ENDPOINT
        if time.time() < float(self._cache.read("quiet until", [hub]).get(hub, 0)):
            raise self._unavailable(f"was not downloaded: no answer in the last {QUIET_MINUTES} minutes")
        started = time.time()
        try:
            return model_info(self.name, timeout=TIMEOUT_SECONDS).sha or "unknown"
        except Exception as error:  # The hub's own errors, and those of whichever HTTP library it uses.
            if time.time() - started >= TIMEOUT_SECONDS:
                self._cache.write("quiet until", {hub: b"%d" % (time.time() + 60 * QUIET_MINUTES)})
            status = getattr(getattr(error, "response", None), "status_code", None)
            reason = f"Hugging Face answered {status}" if status else first_line(error)
            raise self._unavailable(f"could not be downloaded ({reason})") from error

    def _unavailable(self, problem: str) -> Unavailable:
        return Unavailable(
            f"The model '{self.name}' {problem}. Check the name and the connection, or copy the model to a "
            f"folder and name that with {self._options}."
        )


def first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:160].rstrip(". ")


def _fingerprint(folder: Path) -> str:
    """Of names, sizes and times, since the weights can be too large to read on every run."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    facts = [(str(path.relative_to(folder)), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return blake2b(repr(facts).encode(), digest_size=6).hexdigest()
