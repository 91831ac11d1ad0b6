import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone
from typer.testing import CliRunner

from analysis.limits import RATES
from annotation_site.cli import app
from annotation_site.cli import users as user_commands
from annotation_site.hosting.logs import SECRET
from annotation_site.studies.models import SignInLink, Tally
from annotation_site.studies.services.accounts import users
from annotation_site.web.links import sign_in_link
from tests.support.researcher import Researcher
from tests.support.studies import make_study

pytestmark = pytest.mark.django_db
PASSWORD = "a quiet harbour"


def enter(link, name="ada", password=PASSWORD, again=None, client=None):
    fields = {"do": "enter", "name": name, "password": password, "again": again or password}
    return (client or Client()).post(urlsplit(link).path, fields)


def sign_in(client, password=PASSWORD, name="ada", query=""):
    return client.post(f"/sign-in/{query}", {"do": "sign_in", "name": name, "password": password})


def test_the_first_link_makes_one_account_which_owns_earlier_studies(client):
    study = make_study()
    link, spare = sign_in_link(users.first_sign_in_secret()), sign_in_link(users.first_sign_in_secret())
    assert SECRET.search(link)
    assert link.split("/")[-2] not in str(SignInLink.objects.values())
    assert client.get(link).status_code == 200  # A link preview spends nothing.

    assert enter(link, client=client).url == "/"
    study.refresh_from_db()
    assert study.owner.username == "ada"
    assert b"pilot" in client.get("/").content
    assert [enter(each, "eve").status_code for each in (link, spare)] == [404, 404]
    assert users.first_sign_in_secret() is None
    assert User.objects.count() == 1


def test_the_first_link_enters_an_account_that_has_never_signed_in(client):
    users.add_user("ada", None)
    assert sign_in(client, "").status_code == 422
    enter(sign_in_link(users.first_sign_in_secret()), name="ignored")
    assert sign_in(client).status_code == 302
    assert User.objects.count() == 1


@pytest.mark.parametrize(
    "slip",
    [{"password": "short"}, {"password": "password1"}, {"again": "other"}, {"name": "a b"}, {"name": ""}],
)
def test_a_slip_does_not_spend_the_link(slip):
    link = sign_in_link(users.first_sign_in_secret())
    assert enter(link, **slip).status_code == 422
    assert enter(link).status_code == 302


def test_links_expire_and_a_new_one_replaces_the_old(ada):
    old, new = sign_in_link(users.sign_in_secret(ada.user)), sign_in_link(users.sign_in_secret(ada.user))
    assert (Client().get(old).status_code, Client().get(new).status_code) == (404, 200)
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert enter(new).status_code == 404


def test_guessing_is_throttled_without_locking_the_owner_out(ada):
    laptop, stranger = Client(), Client()
    sign_in(laptop)
    laptop.post("/account/", {"do": "sign_out"})
    most, _ = RATES["sign-ins"]
    assert {sign_in(stranger, "guess").status_code for _ in range(most)} == {422}
    refused = sign_in(stranger)
    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= 300

    assert sign_in(laptop).status_code == 302
    assert enter(sign_in_link(users.sign_in_secret(ada.user))).status_code == 302
    Tally.objects.update(ends_at=timezone.now())
    assert sign_in(Client()).status_code == 302


def test_a_browser_known_to_one_account_gets_no_allowance_for_another(ada):
    eve = Client()
    users.add_user("eve", PASSWORD)
    for _ in range(RATES["sign-ins"][0]):
        sign_in(Client(), "guess")
    sign_in(eve, name="eve")
    assert sign_in(eve, "guess").status_code == 429


def test_guesses_at_many_names_are_bounded_too(client, monkeypatch):
    monkeypatch.setitem(RATES, "sign-ins from new browsers", (3, 60))
    assert [sign_in(client, name=f"n{n}").status_code for n in range(4)] == [422, 422, 422, 429]


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/new/", "/new/"), ("//example.org/", "/"), ("http://example.org", "/")]
)
def test_signing_in_leads_only_to_this_site(ada, client, wanted, reached):
    assert sign_in(client, query=f"?next={wanted}").url == reached


def test_a_collaborator_joins_by_link_with_or_without_an_account(ada):
    study = make_study(owner=ada.user)

    def new_link():
        return re.search(r"http\S+/enter/\w+/", ada.send("pilot/manage/", "share_by_link").text).group()

    link = new_link()
    assert enter(link, "ada").status_code == 409
    assert enter(link, "bo").status_code == 302
    cy = Researcher("cy").send(new_link(), "join")
    assert [user.username for user in study.collaborators.order_by("id")] == ["bo", "cy"]
    for action in ("share_by_link", "share", "unshare", "delete"):
        cy.post("pilot/manage/", action, {"collaborator": "bo", "account": "bo"}, status=403)
    ada.post("pilot/manage/", "unshare", {"account": "cy"}).confirm()
    cy.get("pilot/dashboard/", status=404)


def test_the_token_is_shown_on_request_and_can_be_replaced(ada, client):
    def works(token):
        return client.get("/api/v1/studies/", headers={"Authorization": f"Token {token}"}).status_code == 200

    old = users.api_token(ada.user)
    assert old not in ada.get("/account/").text
    assert old in ada.send("/account/", "token").text
    agreed = ada.send("/account/", "token", {"new": "true"}).forms["token"]
    assert works(old) and "stops working" in ada.text
    new = re.search(r"[0-9a-f]{40}", ada.confirm().text).group()
    ada.post("/account/", "token", agreed)  # Sent again, it asks again.
    assert (works(old), works(new)) == (False, True)


def test_changing_the_password_needs_the_old_one_and_signs_other_browsers_out(ada, client):
    sign_in(client)
    new = {"password": "a loud harbour", "again": "a loud harbour"}
    assert "harbour" not in ada.send("/account/", "password", new | {"current": "wrong"}, status=422).text
    assert "is changed" in ada.send("/account/", "password", new | {"current": PASSWORD}).text
    assert client.get("/").status_code == 302


def test_the_user_commands(monkeypatch, client):
    monkeypatch.setattr(
        user_commands, "open_instance", lambda create=False: None
    )  # The test's database is open.

    def run(*arguments, typing=None):
        return CliRunner().invoke(app, ["user", *arguments], input=typing, catch_exceptions=False).stdout

    run("add", "ada", typing=f"{PASSWORD}\n{PASSWORD}\n")
    assert sign_in(client).status_code == 302
    run("add", "bot", "--no-password")
    assert (
        run("token", "bot") == run("token", "bot") == f"{User.objects.get(username='bot').auth_token.key}\n"
    )
    assert run("token", "bot") != run("token", "bot", "--new")
    assert b"bot" in client.get(run("link", "bot").strip()).content
