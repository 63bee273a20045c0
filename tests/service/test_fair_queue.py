"""The order of several callers' work. A batch has 64 tokens, and a short word takes five."""

import asyncio
import threading
from collections import Counter

import pytest

from comity.serving.callers import WEBHOOKS
from tests.servers import PATIENCE_S
from tests.service.gated import GatedModel, runners_of, score_as, until

pytestmark = pytest.mark.anyio


async def batches_of(*calls):
    """The batches in which calls, each a caller and its texts, are done when all wait at once."""
    model = GatedModel()
    with runners_of(model) as (runner, _):
        await model.hold(runner)
        futures = [score_as(caller, runner, texts) for caller, texts in calls]
        model.gate.set()
        await asyncio.gather(*futures)
    return model.batches[1:]


def first_lines(batches, count):
    return Counter([line for batch in batches for line in batch][:count])


@pytest.mark.parametrize("size", [1, 200], ids=["small calls", "large calls"])
async def test_a_key_gets_half_however_many_calls_another_makes(size):
    many = [("many", ["many"] * size)] * (2000 // size)
    batches = await batches_of(*many, ("once", ["once"] * 500))
    assert 180 <= first_lines(batches, 400)["once"] <= 220


@pytest.mark.parametrize("caller", ["bulk 0", "other", WEBHOOKS])
async def test_a_small_call_goes_first_in_a_batch_of_its_own(caller):
    bulk = [(f"bulk {number}", ["bulk"] * 200) for number in range(5)]
    assert (await batches_of(*bulk, (caller, ["small"])))[0] == ["small"]


async def test_small_calls_do_not_starve_the_same_callers_large_one():
    batches = await batches_of(("one", ["bulk"] * 500), *[("one", ["tiny"])] * 1000)
    assert 70 <= first_lines(batches, 500)["bulk"] <= 110


async def test_large_webhooks_get_the_most_but_not_everything():
    batches = await batches_of(("key", ["bulk"] * 500), (WEBHOOKS, ["hook"] * 1000))
    assert 80 <= first_lines(batches, 500)["bulk"] <= 120


@pytest.mark.parametrize("lines", [100, 5000], ids=["short", "long"])
async def test_a_text_of_tiny_sentences_is_scored_a_few_at_a_time(lines):
    batches = await batches_of(("one", ["a\n" * lines]))
    assert sum(map(len, batches)) == lines
    assert max(map(len, batches)) <= 10


async def test_a_long_text_does_not_wait_while_another_callers_are_prepared():
    started, released = threading.Event(), threading.Event()

    class Slow(GatedModel):
        def preprocess(self, text, language=None):
            if text.startswith("slow"):
                started.set()
                released.wait(PATIENCE_S)
            return super().preprocess(text)

    with runners_of(Slow()) as (runner, _):
        try:
            slow = score_as("bulk", runner, ["slow" * 2000] * 10)
            await until(started.is_set)
            await score_as(WEBHOOKS, runner, ["hook" * 1500])
            assert not slow.done()
        finally:
            released.set()
        await slow
