"""The App's credentials, and fetching the deliveries that were missed."""

import asyncio

import pytest

from comity.errors import BadInput
from comity.github import GitHubError, RateLimited, access, connect
from comity.github.redelivery import Missed
from tests.github.calls import connected
from tests.github.content import timestamp
from tests.loopback import Loopback, Reply
from tests.servers import wait_until


async def ask(api, repository="acme/rocket"):
    return await (await api.client(repository)).graphql("{ viewer { login } }")


def test_one_token_serves_an_installation_until_it_is_old_or_refused(github, monkeypatch):
    async def scenario(api):
        await asyncio.gather(ask(api), ask(api), ask(api, "acme/other"))
        counts = [len(github.tokens)]
        github.revoke()
        await ask(api)
        counts.append(len(github.tokens))
        monkeypatch.setattr(access, "_RENEW_AFTER_S", 0)
        github.revoke()
        await ask(api)
        await ask(api)
        return [*counts, len(github.tokens)]

    assert connected(scenario) == [1, 2, 4]


def test_an_app_that_is_installed_anew_is_found_at_the_next_attempt(github):
    async def scenario(api):
        await ask(api)
        github.revoke()
        github.install("acme")
        with pytest.raises(GitHubError, match="uninstalled") as raised:
            await ask(api)
        assert not raised.value.lasting
        await ask(api)
        github.revoke()
        github.installations.clear()
        for words in ("uninstalled", "not installed on acme/rocket"):
            with pytest.raises(GitHubError, match=words):
                await ask(api)

    connected(scenario)


def test_a_rate_limit_holds_back_only_its_own_installation(github):
    async def scenario(api):
        with pytest.raises(RateLimited, match=r"try again in \d+ s$"):
            await ask(api)
        return await ask(api, "other/rocket")

    github.install("other")
    github.interrupt("/graphql", Reply(429, {}, {"Retry-After": "900"}))
    assert connected(scenario)["viewer"]


def test_another_apps_key_is_refused_in_words(github, monkeypatch):
    monkeypatch.setenv("COMITY_GITHUB_APP_ID", "1")
    with pytest.raises(GitHubError, match="the App's id and key"):
        connected(ask)


@pytest.mark.parametrize(
    ("value", "words"),
    [("", "set both"), ("absent.pem", "cannot read"), (__file__, "not the .pem")],
    ids=["unset", "absent", "no key"],
)
def test_a_bad_key_file_stops_start_up(github, monkeypatch, value, words):
    monkeypatch.setenv("COMITY_GITHUB_APP_KEY_FILE", value)
    with pytest.raises(BadInput, match=words):
        connect()


def test_a_key_that_was_saved_on_windows_works(github, tmp_path):
    key = tmp_path / "app.pem"
    key.write_bytes(b"\xef\xbb\xbf" + key.read_bytes().replace(b"\n", b"\r\n"))
    assert connected(ask)["viewer"]


def test_enterprise_server_has_graphql_beside_its_rest_api(monkeypatch):
    with Loopback() as server:
        server.serve("/api/graphql", {"data": {"viewer": {}}}, method="POST")
        monkeypatch.setenv("COMITY_GITHUB_API_URL", f"{server.url}/api/v3")
        monkeypatch.setenv("COMITY_GITHUB_TOKEN", "a-plain-token")
        assert connected(ask) == {"viewer": {}}


@pytest.fixture
def service(github):
    with Loopback() as server:
        server.serve("/hook", {}, method="POST")
        github.hook_url, github.page_size = f"{server.url}/hook", 2
        yield server


def rounds(github, count):
    """Whether each round of asking left nothing to ask for."""

    async def scenario(api):
        missed, settled, before = Missed(api.app), [], len(github.deliveries) - len(github.writes)
        for _ in range(count):
            settled.append(await missed.ask_again())
            wait_until(lambda: len(github.deliveries) == before + len(github.writes))
        return settled

    return connected(scenario)


def test_only_deliveries_that_never_arrived_are_asked_for_again(github, service):
    statuses = {"too old": 503, "arrived": 200, "busy": 503, "too large": 413, "wrong secret": 401}
    for text, status in (statuses | {"tunnel down": 502}).items():
        service.interrupt("/hook", Reply(status))
        github.open("acme/rocket", body=text)
    github.deliveries[0]["delivered_at"] = timestamp(days=3, hours=1)
    service.requests.clear()
    assert rounds(github, 3) == [False, True, True]
    assert rounds(github, 1) == [True]  # As after a restart.
    again = sorted(request.body["issue"]["body"] for request in service.requests)
    assert again == ["busy", "tunnel down", "wrong secret"]


def test_a_service_out_of_reach_is_only_probed(github, service):
    service.interrupt("/hook", Reply(502), times=100)
    for _ in range(5):
        github.open("acme/rocket")
    assert rounds(github, 2) == [False, False]
    assert github.writes == ["redeliver"] * 2
