"""Settings, and what happens without a database."""

import asyncio

import httpx
import pytest
from pydantic import SecretStr

from comity.errors import BadInput, Unauthenticated
from comity.moderation.moderators import Moderators
from comity.moderation.store.asynchronous import AsyncDatabase
from comity.serving.settings import load_settings
from tests.moderation.commands import flags_command


def test_without_a_database_the_api_says_how_to_get_one(service):
    refusal = httpx.get(f"{service.url}/v1/flags")

    assert refusal.status_code == 404 and "--database" in refusal.json()["error"]["message"]


@pytest.mark.parametrize("key", [None, "", "anything"])
def test_without_moderators_keys_nobody_is_let_in(key):
    with pytest.raises(Unauthenticated, match="COMITY_MODERATOR_KEYS"):
        Moderators(SecretStr(" , "), ()).identify(key)


@pytest.mark.parametrize("keys", ["lead:", "lead:hiddén", "a:hidden,b:hidden", "lead:hidden-api"])
def test_bad_moderators_keys_are_refused_and_not_quoted(keys):
    with pytest.raises(BadInput, match="COMITY_MODERATOR_KEYS") as refusal:
        Moderators(SecretStr(keys), [SecretStr("hidden-api")])

    assert "hidd" not in refusal.value.message


def test_a_database_of_another_kind_is_refused(monkeypatch):
    monkeypatch.setenv("COMITY_DATABASE", "mysql://user:hidden@127.0.0.1/comity")

    with pytest.raises(BadInput, match=r"^setting COMITY_DATABASE: give the path.*URL$"):
        load_settings()


def test_a_database_that_cannot_work_stops_the_start(postgresql, tmp_path):
    (tmp_path / "labels.csv").write_text("text,label\n" * 100)
    reasons = {
        tmp_path / "labels.csv": "not a database",
        tmp_path / "absent" / "comity.db": "cannot create",
        tmp_path: "unable to open",
        postgresql.url("postgres?sslmode=requre"): "invalid sslmode",
        postgresql.url("postgres?sslmod=require"): "invalid connection option",
        postgresql.url("absent"): "does not exist",
        postgresql.url("postgres").replace("password-", "hidden-"): "authentication failed",
        postgresql.url("postgres").replace("password-", "a@hidden-"): "percent-encoded",
    }

    async def start(location):
        database = AsyncDatabase(str(location), 60, lambda: None)
        try:
            await database.open()
        finally:
            await database.aclose()

    for location, reason in reasons.items():
        with pytest.raises(BadInput, match=reason) as refusal:
            asyncio.run(start(location))
        assert "hidden" not in refusal.value.message
    assert (tmp_path / "labels.csv").read_text() == "text,label\n" * 100


def test_the_command_does_not_make_a_database_from_a_misspelling(tmp_path):
    with pytest.raises(BadInput, match="there is no database"):
        flags_command("export", "--database", tmp_path / "comty.db")

    assert not list(tmp_path.iterdir())
