"""One thread for all annotators' requests on SQLite.

SQLite has one writer at a time. Threads that compete to be it poll with ever longer sleeps, and empty
each other's page caches. A plain queue is quicker, and nobody in it waits much longer than the others.
"""

import re
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor

from annotation_site.studies.tokens import TOKEN_LENGTH

ANNOTATORS_PATH = re.compile(rf"/[as]/\w{{{TOKEN_LENGTH}}}/")
LONGEST_FORM = 64_000


def with_annotators_lane(others: Executor) -> Callable[[str, int], Executor]:
    """Chooses the threads for a request, from its path and its body's length."""
    lane = ThreadPoolExecutor(max_workers=1)
    return lambda path, length: lane if length <= LONGEST_FORM and ANNOTATORS_PATH.search(path) else others
