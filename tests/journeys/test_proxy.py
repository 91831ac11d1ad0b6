"""The manual's nginx configuration, with TLS and a sub-path, before two servers that share PostgreSQL."""

import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import expect

from tests.support.needs import require
from tests.support.postgres import Postgres, free_port
from tests.support.server import Server, fetch, wait_for

MANUAL = Path(__file__).parents[2] / "docs/deployment.md"
DESIGN = {"annotators": 1, "main_pairs": 4, "raters_per_pair": 1, "halo_pairs": 0, "repeats": 0}
PAIRS = 6  # With the two catch pairs.
CERTIFICATE = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -out tls.pem -keyout tls.key"
TEMPORARY_FOLDERS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx(folder, port, servers):
    subprocess.run(CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)
    recipe = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    recipe = recipe.replace("/etc/ssl/example.org", str(folder / "tls"))
    recipe = recipe.replace("listen 443", f"listen 127.0.0.1:{port}")
    recipe = recipe.replace("server 127.0.0.1:8000;", "".join(f"server 127.0.0.1:{s.port};" for s in servers))
    paths = "".join(f"{name}_temp_path {folder / name};" for name in TEMPORARY_FOLDERS)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; error_log {folder}/nginx.log; events {{}}\n"
        f"http {{ access_log {folder}/nginx.log; {paths}\n{recipe} }}"
    )
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            wait_for(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
            yield
        finally:
            process.kill()


def submit(page):
    """Answer the page that is due, and wait for the next."""
    form = page.wait_for_selector("#step")
    for radio in page.locator("#step input[type=radio][value='5']:enabled").all():
        radio.check()
    form.evaluate("form => form.dataset.sent = 'yes'")
    page.locator("#step button").first.click()
    page.wait_for_selector("#step:not([data-sent]), #completion-code")
    page.wait_for_load_state()


def test_a_study_is_completed_through_the_proxy_and_outlives_one_server(tmp_path, new_page):
    require(shutil.which("nginx") and shutil.which("openssl"), "nginx or openssl")
    require(Postgres.available(), "PostgreSQL")
    origin = f"https://127.0.0.1:{(port := free_port())}"
    with ExitStack() as running:
        shared = {
            "database_url": running.enter_context(Postgres()).url,
            "public_url": f"{origin}/similarity",
            "secret_key": "shared-by-both-" * 4,
        }
        first, second = servers = [Server(tmp_path / name, **shared) for name in ("first", "second")]
        link = origin + first.create("pilot", DESIGN)
        for server in servers:
            running.enter_context(server)
        running.enter_context(nginx(tmp_path, port, servers))
        assert link.startswith(f"{origin}/similarity/s/")
        assert fetch(first.port, "/similarity/health").status == fetch(second.port, "/health").status == 200

        # The proxy alternates, so the form comes from one server and the session is read by both.
        researcher = new_page(ignore_https_errors=True)
        researcher.goto(wait_for(lambda: re.search(r"https://\S+/enter/\S+", second.log))[0])
        researcher.fill("[name=name]", "researcher")
        for field in researcher.locator("[type=password]").all():
            field.fill("a long and unusual phrase")
        researcher.locator("main form button").first.click()
        expect(researcher.locator("a[href='/similarity/studies/pilot/']")).to_be_visible(timeout=20_000)

        page, replies = new_page(ignore_https_errors=True), []
        page.on("response", lambda response: replies.append(response))
        page.goto(link)
        while not page.locator("#completion-code").count():
            if page.locator("[name=position][value='4']").count():
                first.kill()
            submit(page)

        assert all(r.status < 400 and r.url.startswith(f"{origin}/similarity/") for r in replies)
        assert sum("hx-request" in reply.request.headers for reply in replies) >= PAIRS
        cookies = page.context.cookies() + researcher.context.cookies()
        assert cookies and all(c["secure"] and c["path"].startswith("/similarity/") for c in cookies)
        assert f"{PAIRS} of them counted" in second.run("export", "pilot", "--out", "export").stdout
    assert "127.0.0.1" not in (tmp_path / "nginx.log").read_text()
