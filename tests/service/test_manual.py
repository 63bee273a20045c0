"""The examples with which the pages on running a service open."""

import re
import shlex
import subprocess
import sys

from tests.servers import running_service, service_environment
from tests.service.bento import CHECKOUT
from tests.service.samples import PLAIN, client_of


def first_example(page):
    text = (CHECKOUT / "docs" / page).read_text("utf-8")
    return re.search(r"```sh\n(.*?)```", text, re.DOTALL)[1].replace("\\\n", "")


def test_the_configured_service_gives_each_team_its_own_key():
    words = shlex.split(first_example("configuration.md").replace("$", "value-of-"))
    start = words.index("comity")
    env = dict(word.split("=", 1) for word in words[:start])
    command = [sys.executable, "-m", *(w.replace("0.0.0.0", "127.0.0.1") for w in words[start:])]
    with running_service(env, command=command) as service, client_of(service) as client:
        keyed = {"authorization": "Bearer value-of-WEB_KEY"}
        assert client.post("/v1/analyze", json={"texts": [PLAIN]}).status_code == 401
        assert client.post("/v1/analyze", json={"texts": [PLAIN]}, headers=keyed).status_code == 200
        assert service.metric("comity_key_requests_total", keyed, key="web") == 1


def test_the_first_load_test_passes(service):
    words = shlex.split(
        first_example("load-testing.md").replace("http://127.0.0.1:3000", service.url)
    )
    briefly = ["--duration", "0.5", "--warm-up", "0", "--timeout", "200"]
    done = subprocess.run(
        [sys.executable, "-m", *words, *briefly],
        env=service_environment(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"analyze +8 callers", done.stdout)
