"""The examples in the docs pages, run against the service."""

import re
import shlex
from pathlib import Path

import httpx
import pytest

from comity.compat.perspective.scoring import ATTRIBUTES
from comity.compat.settings import CompatSettings
from tests.integrations.callers import KEY

DOCS = Path(__file__).resolve().parents[2] / "docs"


def example(page, language, server):
    code = re.search(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.S | re.M)[1]
    return re.sub(r"\$?\bKEY\b", KEY, code).replace("http://127.0.0.1:3000", server.url)


@pytest.mark.parametrize("page", ["perspective.md", "openai.md"])
def test_the_python_example_prints_a_score(guarded, page, capsys):
    names = {}

    exec(example(page, "python", guarded), names)

    names["client"].close()
    assert 0 < float(capsys.readouterr().out.split()[-1]) <= 1


def test_the_curl_example_gets_a_score(guarded):
    _, url, _, body = shlex.split(example("perspective.md", "sh", guarded).replace("\\\n", ""))
    as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}

    response = httpx.post(url, content=body, headers=as_curl_sends, timeout=180)

    assert list(response.json()["attributeScores"]) == ["TOXICITY"]


def test_every_setting_and_attribute_is_documented():
    pages = (DOCS / "moderation.md").read_text() + (DOCS / "perspective.md").read_text()
    settings = [f"COMITY_{name.upper()}" for name in CompatSettings.model_fields]

    assert [name for name in (*settings, *ATTRIBUTES) if f"`{name}`" not in pages] == []
