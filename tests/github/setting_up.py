"""`comity github setup` as a person runs it, against the stand-in."""

import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from html import unescape

import httpx

from tests.servers import PATIENCE_S, free_port, service_environment


@dataclass
class Setup:
    """Start the service on `port`, with the same `XDG_DATA_HOME`, once this has finished."""

    process: subprocess.Popen
    port: int
    link: str = ""
    output: str = ""

    def finish(self):
        """Wait for the command to end, and give the moderator's key."""
        self.output += self.process.stdout.read()
        assert self.process.wait(PATIENCE_S) == 0, self.output
        return re.search(r"this key: (\S+)", self.output)[1]


@contextmanager
def setup_command(github, data_folder, **env):
    port = free_port()
    arguments = ["--url", f"http://127.0.0.1:{port}", "--port", str(port), "--org", "acme"]
    env |= {"COMITY_GITHUB_API_URL": github.url, "XDG_DATA_HOME": data_folder}
    with subprocess.Popen(
        [sys.executable, "-m", "comity", "github", "setup", *arguments],
        env=service_environment(env),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        setup = Setup(process, port)
        try:
            while "does not load" not in setup.output:
                line = process.stdout.readline()
                assert line, setup.output
                setup.output += line
            setup.link = re.search(r"http\S+state=\S+", setup.output)[0]
            yield setup
        finally:
            process.kill()


def press_buttons(link, count=3):
    """Submit each page's form as a browser would: continue, create the App, and install it."""
    with httpx.Client(follow_redirects=True, timeout=PATIENCE_S) as browser:
        page = browser.get(link)
        for _ in range(count):
            action = unescape(re.search(r'action="(.*?)"', page.text)[1])
            fields = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.text)
            page = browser.post(page.url.join(action), data={k: unescape(v) for k, v in fields})
    return page
