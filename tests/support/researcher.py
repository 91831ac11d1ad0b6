"""A signed-in researcher who fills in the console's forms as a browser would, over Django's test client."""

from html import unescape
from html.parser import HTMLParser

from django.contrib.auth.models import User
from django.test import Client

from annotation_site.studies.models import Job
from annotation_site.studies.tasks import run_job

TICKED = ("checkbox", "radio")


class Forms(HTMLParser):
    """What each form of a page would send if nobody touched it, by the form's action."""

    def __init__(self, html):
        super().__init__()
        self.by_action, self._fields, self._open, self._disabled = {}, {}, None, False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = attrs.get("name")
        if tag == "form":
            self._fields = {}
        elif tag == "fieldset":
            self._disabled = "disabled" in attrs
        elif self._disabled or "disabled" in attrs:
            self._open = None
        elif tag in ("select", "textarea"):
            self._open = (tag, name)
        elif tag == "option" and ("selected" in attrs or self._open[1] not in self._fields):
            self._fields[self._open[1]] = [attrs["value"]]
        elif (
            tag == "input" and attrs["type"] != "file" and (attrs["type"] not in TICKED or "checked" in attrs)
        ):
            self._fields.setdefault(name, []).append(attrs.get("value", ""))

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self._fields[self._open[1]] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        self._open = None if tag in ("select", "textarea") else self._open
        self._disabled = self._disabled and tag != "fieldset"
        if tag == "form" and "do" in self._fields:
            self.by_action[self._fields["do"][0]] = self._fields


class Researcher:
    """Paths that do not start with a slash are under /studies/."""

    def __init__(self, name):
        self.user = User.objects.create_user(name, password="a quiet harbour")
        self.client = Client()
        self.client.force_login(self.user)

    def get(self, path, status=200):
        return self._see(self.client.get(_address(path), follow=True), status)

    def send(self, path, action, fields=None, status=200):
        """Open the page, change these fields of one of its forms, and send it."""
        untouched = self.get(path).forms[action]
        return self.post(path, action, untouched | (fields or {}), status)

    def post(self, path, action, fields=None, status=200):
        sent = {"do": action, **(fields or {})}
        return self._see(self.client.post(_address(path), sent, follow=True), status)

    def confirm(self, status=200):
        """Agree to what the page asks."""
        [(action, fields)] = self.forms.items()
        assert "confirmed" in fields
        request = self.response.request
        return self.post(f"{request['PATH_INFO']}?{request['QUERY_STRING']}", action, fields, status)

    @property
    def text(self):
        return unescape(self.response.content.decode())

    @property
    def forms(self):
        return Forms(self.response.content.decode()).by_action

    def _see(self, response, status):
        self.response = response
        assert response.status_code == status, response.content.decode(errors="replace")
        return self


def run_jobs():
    """The worker's part."""
    for job in Job.objects.filter(state="queued").order_by("id"):
        run_job(job.pk)


def _address(path):
    return path if path.startswith(("/", "http")) else f"/studies/{path}"
