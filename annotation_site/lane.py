"""One thread for all annotators' requests on SQLite.

SQLite has one writer at a time. Threads that compete to be it poll with ever longer sleeps, and empty
each other's page caches. A plain queue is quicker, and nobody in it waits much longer than the others.
"""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from annotation_site.studies.tokens import TOKEN_LENGTH

ANNOTATORS_PATH = re.compile(rf"/[as]/\w{{{TOKEN_LENGTH}}}/")
LONGEST_FORM = 64_000


def with_annotators_lane(application: WSGIApplication) -> WSGIApplication:
    lane = ThreadPoolExecutor(max_workers=1)

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        length = int(environ.get("CONTENT_LENGTH") or 0)
        if length > LONGEST_FORM or not ANNOTATORS_PATH.search(environ["PATH_INFO"]):
            return application(environ, start_response)
        # Read before queueing, so that a slow connection holds up nobody else.
        environ["wsgi.input"] = BytesIO(environ["wsgi.input"].read(length))
        return lane.submit(application, environ, start_response).result()

    return dispatch
