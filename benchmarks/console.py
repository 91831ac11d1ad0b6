"""Time every console page, every API list and the exports, on studies of three sizes.

A page's figure is the median of five requests through Django's whole stack, without the network.
`pairjury export` is the installed command, start-up included.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from large_study import build_large_study, scratch_instance

SEATS = (8, 80, 2000)
CONSOLE_PAGES = [
    *("data/", "design/", "design/forecast/", "wording/", "pairs/", "pairs/?page=9999"),
    *("pairs/?only=left_out", "pair/?id=main1", "pair/?id=halo0", "launch/", "dashboard/"),
    *("annotators/", "annotators/?only=flagged", "annotators/?q=a00", "annotators/a001/"),
    *("results/", "manage/", "approvals.txt"),
]
API_LISTS = [
    *("pairs/", "scores/", "annotators/", "ratings/", "ratings/?page=last", "decisions/"),
    *("invitations/", "uploads/", "collaborators/", "reports/", "jobs/"),
]
EXPORTS = ["bundle.zip", "workbook.xlsx"]


def request_time(client, address, times):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    seconds = []
    for _ in range(times):
        with CaptureQueriesContext(connection) as queries:
            started = time.perf_counter()
            response = client.get(address)
            seconds.append(time.perf_counter() - started)
        if response.status_code != 200:
            raise RuntimeError(f"{address} answered {response.status_code}")
    return f"{1000 * median(seconds):,.0f} ({len(queries)})"


def command_time(name):
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        command = [Path(sys.executable).with_name("pairjury"), "export", name, "--out", folder]
        subprocess.run(command, check=True, capture_output=True)
        return f"{1000 * (time.perf_counter() - started):,.0f}"


def measure(seats):
    from django.test import Client

    from annotation_site.studies.services.accounts import users
    from annotation_site.studies.services.fieldwork import review

    owner = users.add_user(f"owner{seats}", None)
    study = build_large_study(f"seats{seats}", seats, owner)
    review.refresh(study)  # The worker's part.
    client = Client(headers={"Host": "localhost", "Authorization": f"Token {users.api_token(owner)}"})
    client.force_login(owner)
    pages = ["/", *(f"/studies/STUDY/{page}" for page in CONSOLE_PAGES)]
    pages += ["/api/v1/studies/", *(f"/api/v1/studies/STUDY/{page}" for page in API_LISTS)]
    repeats = dict.fromkeys(pages, 5) | {f"/studies/STUDY/{export}": 1 for export in EXPORTS}
    timed = {page: request_time(client, page.replace("STUDY", study.name), n) for page, n in repeats.items()}
    return timed | {"pairjury export": command_time(study.name)}


if __name__ == "__main__":
    with scratch_instance():
        columns = [measure(seats) for seats in SEATS]
    print(f"{'Milliseconds (queries)':46}" + "".join(f"{f'{seats:,} seats':>14}" for seats in SEATS))
    for row in columns[0]:
        print(f"{row:46}" + "".join(f"{column[row]:>14}" for column in columns))
