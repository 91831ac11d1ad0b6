"""Running the installed command as a user would, and measuring the whole process."""

import os
import subprocess
import sys
import time
from pathlib import Path

from analysis.metrics.catalog import METRICS

COMMAND = str(Path(sys.executable).with_name("pairjury"))
# The emotion classifier is not available everywhere, so no benchmark counts on it.
ONLY = ",".join(name for name, metric in METRICS.items() if "emotion" not in metric.needs)


def run(command: list, folder: Path, expected_status: int = 0, **options) -> tuple[float, float]:
    """Wall-clock seconds and peak megabytes. The cache, the data folder and the log are in `folder`."""
    environment = os.environ | {"PAIRJURY_CACHE": f"{folder}/cache", "PAIRJURY_DATA": f"{folder}/data"}
    environment.pop("PAIRJURY_DATABASE_URL", None)
    started = time.perf_counter()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log, **options)
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != expected_status:
        sys.exit(f"{command} ended with {os.waitstatus_to_exitcode(status)}\n{(folder / 'log').read_text()}")
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
