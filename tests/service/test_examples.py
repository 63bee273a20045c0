"""The requests that `/docs` and the manual offer, sent as a reader sends them."""

import json
import re
from pathlib import Path

import httpx

from tests.servers import PATIENCE_S
from tests.service.declared import OPERATIONS

DOCS = Path(__file__).parents[2] / "docs"


def test_try_it_out_gets_an_answer_on_every_route(service, page):
    """The page also fails the test if it asks another host for anything."""
    page.goto(f"{service.url}/docs/")
    assert page.url == f"{service.url}/docs"
    for operation in OPERATIONS:
        block = page.locator(f"#operations-v1-{operation.name.lower()}")
        block.get_by_text(operation.summary).click()
        block.get_by_role("button", name="Try it out").click()
        with page.expect_response(f"**{operation.path}", timeout=PATIENCE_S * 1000) as sent:
            block.get_by_role("button", name="Execute").click()

        assert sent.value.status == 200, operation.path
        if operation.method == "POST":
            (items,) = json.loads(sent.value.request.post_data).values()
            assert len(sent.value.json()["results"]) == len(items) > 0


def test_the_manuals_conversation_is_flagged(service):
    page = (DOCS / "threads.md").read_text("utf-8")
    body = re.search(r"-d '(.*?)'", page, re.S)[1]
    answer = httpx.post(f"{service.url}/v1/threads", content=body, timeout=PATIENCE_S)
    (result,) = answer.json()["results"]
    assert (result["assessed"], result["flagged"], result["first_flagged"]) == (True, True, 1)


def test_the_manuals_grpc_call_is_flagged(service, capsys):
    code = re.search(r"```python\n(.*?)```", (DOCS / "api.md").read_text("utf-8"), re.S)[1]
    exec(code.replace("localhost:50051", service.grpc_address), {})
    assert capsys.readouterr().out == "True\n"
