"""The requests that `/docs` offers, sent as a visitor sends them."""

import json

import pytest

from tests.servers import PATIENCE_S
from tests.service.declared import OPERATIONS


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.path)
def test_try_it_out_gets_an_answer(service, page, operation):
    page.goto(f"{service.url}/docs")
    block = page.locator(f"#operations-v1-{operation.name.lower()}")
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()
    with page.expect_response(f"**{operation.path}", timeout=PATIENCE_S * 1000) as sent:
        block.get_by_role("button", name="Execute").click()

    assert sent.value.status == 200
    if operation.method == "POST":
        (items,) = json.loads(sent.value.request.post_data).values()
        assert len(sent.value.json()["results"]) == len(items) > 0
