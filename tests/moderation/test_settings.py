"""The settings of moderation, without a server."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from fastapi import FastAPI

from comity.configuration import load
from comity.errors import BadInput
from comity.moderation import mount
from comity.moderation.settings import ModerationSettings
from tests.github.stand_in import GitHubStandIn
from tests.moderation.commands import flags_command


def gateway(database):
    return Mock(settings=SimpleNamespace(database=database, api_keys=(), text_thresholds={}))


def test_in_a_container_webhooks_need_a_database_that_lasts(monkeypatch):
    monkeypatch.setenv("BENTO_PATH", "/home/bentoml/bento")
    mount(FastAPI(), gateway(None))

    monkeypatch.setenv("COMITY_GITLAB_WEBHOOK_SECRET", "secret")
    with pytest.raises(BadInput, match="do not last, so set COMITY_DATABASE"):
        mount(FastAPI(), gateway(None))


def test_webhooks_are_stored_in_the_data_folder_where_the_command_finds_them(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    mount(FastAPI(), gateway(None))
    assert not list(tmp_path.iterdir())

    monkeypatch.setenv("COMITY_GITLAB_WEBHOOK_SECRET", "secret")
    mount(FastAPI(), gateway(None))

    assert (tmp_path / "comity" / "comity.db").stat().st_mode & 0o077 == 0
    assert flags_command("export").stdout.startswith("text,thread,incivility")


def test_an_app_alone_is_enough_for_a_queue(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with GitHubStandIn() as github:
        for name, value in github.app_settings(tmp_path).items():
            monkeypatch.setenv(name, "" if name.endswith("SECRET") else value)

        mount(FastAPI(), gateway(None))

    assert (tmp_path / "comity" / "comity.db").exists()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("WEBHOOK_CALLBACK_URL", "http://127.0.0.1/hidden", "needs COMITY_WEBHOOK_CALLBACK_SECRET"),
        ("WEBHOOK_CALLBACK_URL", "hidden", "URL"),
        ("WEBHOOK_CALLBACK_SECRET", "whsec_hidden!", "base64"),
        ("GITLAB_SIGNING_TOKEN", "whsec_", "base64"),
        ("WEBHOOK_DETECTORS", "tone", "incivility, toxicity, discrimination, insult"),
        ("WEBHOOK_TIMEOUT_S", "0", "greater than 0"),
        ("GITHUB_LABEL", "heated", "needs COMITY_GITHUB_TOKEN"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(monkeypatch, tmp_path, name, value, message):
    monkeypatch.delenv("COMITY_GITHUB_TOKEN", raising=False)
    monkeypatch.setenv(f"COMITY_{name}", value)

    with pytest.raises(BadInput, match=f"COMITY_{name}.*{message}") as caught:
        mount(FastAPI(), gateway(str(tmp_path / "comity.db")))

    assert "hidden" not in caught.value.message


@pytest.mark.parametrize(("value", "expected"), [("s3cret\n", "s3cret"), (" \n", ""), ("", "")])
def test_secrets_are_trimmed_and_a_blank_one_is_not_set(monkeypatch, value, expected):
    monkeypatch.setenv("COMITY_GITHUB_WEBHOOK_SECRET", value)

    secret = load(ModerationSettings).github_webhook_secret

    assert (secret.get_secret_value(), bool(secret)) == (expected, bool(expected))
