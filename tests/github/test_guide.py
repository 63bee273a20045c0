"""docs/github.md from top to bottom, with real commands, a real service and the stand-in."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx

from tests.github.content import timestamp
from tests.github.setting_up import press_buttons, setup_command
from tests.github.stand_in import BOT
from tests.integrations.callers import ABUSIVE, CALM, GITLAB_SECRET, gitlab_note
from tests.loopback import Loopback, Reply
from tests.servers import PATIENCE_S, running_service, service_environment, wait_until

GUIDE = (Path(__file__).resolve().parents[2] / "docs" / "github.md").read_text()
SECRET = "secret-of-the-channel"


def examples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", GUIDE, re.S | re.M)


def test_a_lead_can_follow_the_guide(bare_github, tmp_path):
    github, (_, serve, scan) = bare_github, map(shlex.split, examples("sh"))
    thread = github.open("acme/rocket", body=CALM, created_at=timestamp(days=5))
    old = github.comment(thread, ABUSIVE, created_at=timestamp(days=4))
    with setup_command(github, tmp_path) as setup:
        press_buttons(setup.link)
        key = setup.finish()
    missed = github.comment(thread, ABUSIVE, author="early")
    assert github.deliveries[-1]["status_code"] == 0

    with Loopback() as chat:
        chat.serve(f"/{SECRET}", {}, method="POST")
        address = f"{chat.url.replace('http', 'json')}/{SECRET}"
        added = re.sub(r"https://hooks.+", address, examples("ini")[0]).replace("YOUR-KEY", key)
        with (tmp_path / "comity" / "settings.env").open("a") as settings:
            settings.write(f"{added}COMITY_GITLAB_WEBHOOK_SECRET={GITLAB_SECRET}\n")
            settings.write(f"COMITY_POLICY={tmp_path / 'policy.toml'}\n")
        # The bundled models' severity for this text may lie on either side of the example's.
        policy = re.sub(r"hide_from.*", "", examples("toml")[0].replace("from = 3", "from = 1"))
        (tmp_path / "policy.toml").write_text(policy)
        env = {"XDG_DATA_HOME": tmp_path, "COMITY_PORT": setup.port, "COMITY_NOTIFY_DELAY_S": 0}
        env |= {"COMITY_GITHUB_API_URL": github.url, "COMITY_LOG_LEVEL": "debug"}
        start = (env, (), [sys.executable, "-m", *serve])
        api = httpx.Client(
            base_url=f"http://127.0.0.1:{setup.port}",
            headers={"Authorization": "Bearer ANOTHER-KEY", "Connection": "close"},
            timeout=PATIENCE_S,
        )

        def flags():
            listed = api.get("/v1/flags").raise_for_status().json()["flags"]
            return {flag["source"]["id"]: flag for flag in listed}

        with running_service(*start) as service:
            assert api.post("/v1/analyze", json={"texts": [CALM]}).status_code == 401
            card = wait_until(flags)[missed.id]
            (message,) = wait_until(lambda: chat.requests)
            assert re.fullmatch(
                rf"Severity \d\.\d of 5 in acme/rocket: {service.url}/review#flag/{card['id']}",
                message.body["message"],
            )

            command = [sys.executable, "-m", *scan]
            subprocess.run(command, env=service_environment(env), check=True, timeout=PATIENCE_S)
            wait_until(lambda: old.id in flags())
            assert len(flags()) == 2 and set(github.writes) == {"redeliver"}
            context = api.get(f"/v1/flags/{card['id']}/context").json()
            assert [post["text"] for post in context["posts"]] == [CALM, ABUSIVE]

            headers = {"X-Gitlab-Token": GITLAB_SECRET}
            api.post("/webhooks/gitlab", json=gitlab_note(ABUSIVE), headers=headers)
            wait_until(lambda: len(chat.requests) > 1)
            (note,) = (one for one in flags().values() if one["source"]["platform"] == "gitlab")
            assert chat.requests[1].body["message"].endswith(f"#flag/{note['id']}")
            assert SECRET not in service.log() + api.get("/metrics").text

            # GitHub posts the reply, and the service dies before it hears so.
            github.interrupt("addComment", Reply(hang=True, acts=True))
            wishes = {
                "decision": "confirm",
                "actions": ["hide", "lock", "reply"],
                "reply": "conduct",
            }
            api.post(f"/v1/flags/{card['id']}/decision", json=wishes).raise_for_status()
            wait_until(lambda: "addComment" in github.writes)
            service.process.kill()
            service.process.wait()

        def states():
            return {one["state"] for one in api.get(f"/v1/flags/{card['id']}").json()["actions"]}

        github.revoke()
        with running_service(*start):
            wait_until(lambda: states() == {"done"})
            (reply,) = (post.body for post in thread.posts if post.author == BOT)
            assert reply.startswith("@early, please keep to our code of conduct.\n")
            assert (missed.hidden, old.hidden, thread.locked) == ("abuse", None, True)

            api.post(f"/v1/flags/{card['id']}/decision", json={"decision": "undo"})
            wait_until(lambda: states() == {"undone"})
            assert (missed.hidden, thread.locked, thread.posts) == (None, False, [old, missed])
        assert len(chat.requests) == 2
