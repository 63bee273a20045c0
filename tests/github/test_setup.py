"""Registering the App."""

import stat

import httpx
import pytest
from dotenv import dotenv_values

from comity.cli.commands.github import setup
from comity.errors import BadInput
from tests.github.setting_up import press_buttons, setup_command
from tests.loopback import Reply
from tests.servers import free_port


def test_setup_asks_for_little_and_saves_what_only_its_owner_can_read(bare_github, tmp_path):
    with setup_command(bare_github, tmp_path) as command:
        for query in ("", "?state=guessed", "?state=é&code=of-another-app"):
            assert httpx.get(command.link.partition("?")[0] + query).status_code == 403
        assert bare_github.requests == []
        assert "Installed" in press_buttons(command.link).text
        key = command.finish()
    writes = dict.fromkeys(("issues", "pull_requests", "discussions"), "write")
    assert bare_github.manifest["default_permissions"] == writes | {"metadata": "read"}
    assert bare_github.manifest["public"] is False and "acme" in bare_github.installations
    assert bare_github.hook_url == f"http://127.0.0.1:{command.port}/webhooks/github"
    folder = tmp_path / "comity"
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())]
    assert modes == [0o700, 0o600, 0o600]
    saved = dotenv_values(folder / "settings.env")
    assert saved["COMITY_MODERATOR_KEYS"] == f"lead:{key}"
    assert saved["COMITY_GITHUB_WEBHOOK_SECRET"] == bare_github.hook_secret not in command.output
    assert "unset" not in command.output


def test_setup_survives_a_failure_and_keeps_the_settings_that_were_there(bare_github, tmp_path):
    path = tmp_path / "josé's data" / "comity" / "settings.env"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"\xef\xbb\xbfCOMITY_MODERATOR_KEYS=ana:a$b\r\nCOMITY_GITHUB_LABEL=needs care")
    bare_github.hook_secret = None
    with setup_command(bare_github, path.parents[1], COMITY_GITHUB_WEBHOOK_SECRET="old") as command:
        bare_github.subject = lambda seen: seen.path.split("/")[1]
        bare_github.interrupt("app-manifests", Reply(503))
        failed = press_buttons(command.link, 2)
        assert "Reload this page" in failed.text
        assert httpx.get(failed.url, timeout=120).status_code == 303
        key = command.finish()
    saved = dotenv_values(path, encoding="utf-8-sig")
    assert saved["COMITY_MODERATOR_KEYS"] == f"ana:a$b,lead:{key}"
    assert saved["COMITY_GITHUB_LABEL"] == "needs care"
    assert saved["COMITY_GITHUB_APP_KEY_FILE"] == str(next(path.parent.glob("*.pem")))
    assert saved["COMITY_GITHUB_WEBHOOK_SECRET"] == bare_github.hook_secret
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert (
        "unset COMITY_GITHUB_WEBHOOK_SECRET" in command.output
        and "unset COMITY_MOD" not in command.output
    )


def test_an_app_that_is_set_up_is_not_replaced(github):
    with pytest.raises(BadInput, match="App 4242 is already set up"):
        setup("https://comity.example")


@pytest.mark.parametrize("url", ["http://comity.example", "https://localhost:3000", "not a url"])
def test_an_address_that_github_cannot_use_is_refused_before_any_request(monkeypatch, url):
    monkeypatch.delenv("COMITY_GITHUB_API_URL")
    with pytest.raises(BadInput, match="--url must be"):
        setup(url, port=free_port())


def test_a_port_in_use_is_explained(bare_github):
    with pytest.raises(BadInput, match="stop `comity serve`"):
        setup("https://comity.example", port=httpx.URL(bare_github.url).port)
