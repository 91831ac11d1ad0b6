"""The production server: granian for pages, and the job worker beside it."""

import gc
import os
import resource
import signal
import socket
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from analysis.errors import InputError
from annotation_site.hosting import environment
from annotation_site.hosting.instance import open_instance, start_django
from annotation_site.hosting.worker import end_with_parent, job_worker

# Threads let rating go on beside an import or an export.
THREADS = 16
# Each open browser tab keeps a connection.
CONNECTIONS = 8192
# A connection is dropped once it has sent or taken nothing for this long.
STALL_SECONDS = 30
# What granian holds for one connection in each direction, and so the limit on a request's headers.
BUFFER_BYTES = 64_000
SECONDS_TO_FINISH_REQUESTS = 3
ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def local_url(host: str, port: int) -> str:
    """Where this computer reaches a server that listens on `host`."""
    host = ANY_ADDRESS.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def link_to(host: str, port: int) -> None:
    """Make links point at this server, unless PAIRJURY_PUBLIC_URL is set. Call it before Django starts."""
    if not os.environ.get("PAIRJURY_PUBLIC_URL"):
        os.environ["PAIRJURY_PUBLIC_URL"] = local_url(host, port)


def free_address(host: str, port: int) -> str:
    """`host` as an IP address, if its port is free. One granian would silently share another's."""
    try:
        address = host if ":" in host else socket.gethostbyname(host)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((address, port), family=family).close()
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0].lower()
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
        ) from None
    return address


def serve(
    host: str, port: int, announce: Callable[[], None] | None = None, stall_seconds: int = STALL_SECONDS
) -> None:
    """Serve until Ctrl-C or SIGTERM. `announce` is called once the port answers."""
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.http import HTTP1Settings
    from granian.log import LogLevels

    address = free_address(host, port)
    link_to(host, port)
    open_instance(create=True)
    from django.conf import settings

    server = Granian(
        "annotation_site.wsgi:application",
        address=address,
        port=port,
        interface=Interfaces.RSGI,
        http=HTTPModes.http1,
        websockets=False,
        http1_settings=HTTP1Settings(header_read_timeout=1000 * stall_seconds, max_buffer_size=BUFFER_BYTES),
        backlog=CONNECTIONS,
        respawn_failed_workers=True,
        workers_kill_timeout=SECONDS_TO_FINISH_REQUESTS,
        log_level=LogLevels.error,
        log_dictconfig=settings.LOGGING,
    )
    # Closing the terminal should end the server. granian would take it as a request to reload.
    server.on_startup(partial(signal.signal, signal.SIGHUP, signal.getsignal(signal.SIGHUP)))
    if announce:
        threading.Thread(target=_once_answering, args=(address, port, announce), daemon=True).start()
    with job_worker():
        server.serve(target_loader=partial(_load_site, stall_seconds), wrap_loader=False)


def _load_site(stall_seconds: int) -> Callable[..., Awaitable[None]]:
    end_with_parent()
    start_django()
    from django.core.wsgi import get_wsgi_application
    from django.db import connection
    from django.urls import is_valid_path

    from annotation_site.hosting.gateway import Gateway
    from annotation_site.hosting.sqlite_queue import with_annotators_lane

    application = get_wsgi_application()
    is_valid_path("/")  # Imports every view now, and not while the first annotator waits.
    gc.freeze()  # Keeps the imported modules out of every later garbage collection.
    gc.set_threshold(20_000)  # A request makes more objects than the default, and frees them itself.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # Each connection may have a temporary file too.
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(2 * CONNECTIONS + 1000, hard)), hard))
    if sys.platform == "linux":
        threading.Thread(target=_drop_stalled_readers, args=(stall_seconds,), daemon=True).start()
    threads = ThreadPoolExecutor(THREADS)
    threads_for = with_annotators_lane(threads) if connection.vendor == "sqlite" else lambda *_: threads
    return Gateway(application, threads_for, stall_seconds)


def _drop_stalled_readers(seconds: int) -> None:
    """granian waits for ever for a client to read, so have the kernel end such connections (see tcp(7)).

    They inherit the option from the listening socket, which granian opens later and does not expose.
    """
    while True:
        for descriptor in Path("/proc/self/fd").iterdir():
            with suppress(OSError):  # Most are not sockets.
                candidate = socket.socket(fileno=int(descriptor.name))
                try:
                    if candidate.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
                        candidate.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * seconds)
                        return
                finally:
                    candidate.detach()
        time.sleep(0.01)


def _once_answering(address: str, port: int, announce: Callable[[], None]) -> None:
    from django.db import connection
    from django.urls import set_script_prefix

    set_script_prefix(f"{environment.public_url().path}/")  # Django keeps it for each thread.
    while not _answers(ANY_ADDRESS.get(address, address), port):
        time.sleep(0.05)
    announce()
    connection.close()


def _answers(address: str, port: int) -> bool:
    client = HTTPConnection(address, port)
    try:
        client.request("GET", "/health")
        client.getresponse()
    except (OSError, HTTPException):
        return False
    finally:
        client.close()
    return True
