"""An annotator who knows only what the pages show, over Django's test client or any other."""

import re
from html.parser import HTMLParser
from urllib.parse import urlencode

from tests.support.server import fetch


class StepForm(HTMLParser):
    """The page's `#step` form: where it goes, its hidden fields, and its radios."""

    def __init__(self, html):
        super().__init__()
        self.action, self.hidden, self.radios, self.checked = None, {}, {}, {}
        self._inside = False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self._inside = attrs.get("id") == "step"
            self.action = attrs["action"] if self._inside else self.action
        elif tag == "input" and self._inside and attrs["type"] == "hidden":
            self.hidden[attrs["name"]] = attrs["value"]
        elif tag == "input" and self._inside and "name" in attrs:
            self.radios.setdefault(attrs["name"], []).append(attrs["value"])
            if "checked" in attrs:
                self.checked[attrs["name"]] = attrs["value"]

    def handle_endtag(self, tag):
        self._inside = self._inside and tag != "form"

    def filled(self, value):
        return self.hidden | dict.fromkeys(self.radios, value)


def rate_over_http(server, link, random):
    """A new person takes the whole study at a `Server`. Returns their answers to the real pairs."""
    form, sent = StepForm(server.get(link).text), []
    while form.action:
        # High enough to pass a catch pair, which the page does not give away.
        answers = {scale: random.choice("45") for scale in form.radios}
        sent += [answers] * ("position" in form.hidden)
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        reply = fetch(server.port, form.action, headers, "POST", urlencode(form.hidden | answers))
        form = StepForm((server.get(reply.headers["Location"]) if reply.status == 302 else reply).text)
    return sent


class Annotator:
    def __init__(self, link, client=None):
        from django.test import Client

        self.client = client or Client()
        self.responses = []
        self.get(link)

    def get(self, address):
        return self._see(self.client.get(address, follow=True))

    def post(self, address, fields=None, **options):
        return self._see(self.client.post(address, fields or {}, follow=True, **options))

    def submit(self, value=5):
        """A scale with fewer points gets its last."""
        shorter = {name: values[-1] for name, values in self.form.radios.items() if len(values) < 5 == value}
        return self.post(self.form.action, self.form.filled(value) | shorter)

    def go_to(self, position):
        while self.form.hidden.get("position") != str(position):
            self.submit()
        return self

    def finish(self):
        """Until there is no step to take."""
        while self.form.action:
            self.submit()
        return self

    @property
    def code(self):
        found = re.search(r'id="completion-code">(.*?)<', self.html)
        return found and found[1]

    def _see(self, response):
        self.responses.append(response)
        self.status, self.html = response.status_code, response.content.decode()
        self.form = StepForm(self.html)
        return self
