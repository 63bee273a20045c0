"""Load for Comity from several machines, with Locust. See docs/load-testing.md.

It needs only `pip install locust`, and imports nothing of Comity.
"""

import os
import random
from argparse import ArgumentParser
from functools import cache
from pathlib import Path

from locust import FastHttpUser, events, task

ROUTES = ("analyze", "tone", "incivility", "toxicity")
EXAMPLES = [
    "Thanks, this looks good to me.",
    "Could you add a test for the empty list? It failed for me on the second run.",
    "This is a stupid way to do it. Did you even read the documentation?",
    "The cache returns stale data after a restart, because the lock is released before the write. "
    "I would take the lock in `flush()` and keep it until the file has been renamed.",
]


@events.init_command_line_parser.add_listener
def add_options(parser: ArgumentParser) -> None:
    """Locust passes these from the master to its workers."""
    parser.add_argument("--route", choices=ROUTES, default="analyze", help="The route to call")
    parser.add_argument("--batch", type=int, default=1, help="Texts in a request")
    parser.add_argument("--texts", default="", help="A UTF-8 file with one comment on each line")


@cache
def read_texts(path: str) -> list[str]:
    if not path:
        return EXAMPLES
    lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    if texts := [line for line in lines if line.strip()]:
        return texts
    raise ValueError(f"{path} holds no text")


class Caller(FastHttpUser):
    """Sends a request, waits for the response, and sends the next."""

    insecure = False
    # A redirect would take the load, and the key, to another host.
    max_redirects = 0

    def on_start(self) -> None:
        self.options = self.environment.parsed_options
        self.texts = read_texts(self.options.texts)
        key = os.environ.get("COMITY_API_KEY", "").strip()
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    @task
    def score(self) -> None:
        body = {"texts": random.choices(self.texts, k=self.options.batch)}
        path = f"/v1/{self.options.route}"
        with self.rest("POST", path, json=body, headers=dict(self.headers)) as response:
            if response.status_code != 200:
                response.failure(f"status {response.status_code}")
            elif not isinstance(response.js, dict) or "results" not in response.js:
                response.failure("the response is not Comity's JSON")
