"""A researcher's script, over Django's test client."""

import json

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from rest_framework.authtoken.models import Token

from annotation_site.studies.models import Job
from annotation_site.studies.tasks import run_job
from tests.support.studies import responses_file


class Script:
    """Paths are relative to /api/v1/studies/. Each call checks its status and returns the JSON."""

    def __init__(self, name):
        self.user = User.objects.create(username=name)
        self.headers = {"Authorization": f"Token {Token.objects.create(user=self.user).key}"}
        self.client = Client(headers=self.headers)

    def get(self, path, status=200, **query):
        return self._checked(self.client.get(address(path), query), status)

    def send(self, method, path, body=None, status=200, **options):
        """`body` is JSON's text or its value."""
        text = "" if body is None else body if isinstance(body, str | bytes) else json.dumps(body)
        response = self.client.generic(method, address(path), text, "application/json", **options)
        return self._checked(response, status)

    def post(self, path, body=None, status=200):
        return self.send("POST", path, body, status)

    def upload(self, path, status=201, **fields):
        return self._checked(self.client.post(address(path), fields), status)

    def download(self, path, **query):
        self.response = self.client.get(address(path), query)
        assert self.response.status_code == 200, self.response.content
        assert self.response["Content-Disposition"].startswith("attachment")
        return self.response.content

    def rows(self, path, **query):
        """The results of every page."""
        page = self.get(path, **query)
        rows = page["results"]
        while page["next"]:
            page = self.get(page["next"])
            rows += page["results"]
        assert len(rows) == page["count"]
        return rows

    def wait(self, job):
        """Do the worker's part, and return the job as it ended.

        Needs `transactional_db`: on SQLite the job's heartbeat would wait for the test's transaction.
        """
        for queued in Job.objects.filter(state="queued").order_by("id"):
            run_job(queued.pk)
        return self.get(job["url"])

    def _checked(self, response, status):
        """For a refusal, the error's message."""
        self.response = response
        assert response.status_code == status, response.content
        if status < 400:
            return response.json() if response.content else None
        assert response.json().keys() == {"error"}
        assert response.json()["error"].keys() - {"remedies"} == {"code", "message", "details"}
        return response.json()["error"]["message"]


def address(path):
    return path if path.startswith(("/", "http")) else f"/api/v1/studies/{path}"


def file(name, text):
    return SimpleUploadedFile(name, text.encode())


def responses():
    upload = responses_file()
    return SimpleUploadedFile(upload.name, upload.content)
