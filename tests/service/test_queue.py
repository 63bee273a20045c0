import asyncio

import pytest

from comity.errors import InferenceFailed, Overloaded
from comity.inference.loading import load_text_model
from tests.service.gated import GatedModel, runners_of, until
from tests.service.samples import RUDE, TEXTS, long_text

pytestmark = pytest.mark.anyio


@pytest.fixture
def model():
    return GatedModel()


def value(metrics, name):
    return metrics.registry.get_sample_value(name, {"runner": "toxicity"})


async def test_waiting_calls_share_a_batch_and_get_their_own_results_in_order(model):
    with runners_of(model) as (runner, _):
        await model.hold(runner)
        calls = [["a", "a much longer text", "aa"], [], ["b"], ["", "c\nd"]]
        futures = [runner.score(texts) for texts in calls]
        model.gate.set()
        answers = await asyncio.gather(*futures)
    assert [a.results for a in answers] == [[t.splitlines() for t in texts] for texts in calls]
    assert len(model.batches) == 2


@pytest.mark.parametrize("huge", [["huge"] * 1000, ["huge\n" * 1000]], ids=["many", "long"])
async def test_a_huge_call_does_not_starve_a_small_one(model, huge):
    with runners_of(model) as (runner, _):
        await model.hold(runner)
        futures = [runner.score(huge), runner.score(["small"])]
        model.gate.set()
        await asyncio.gather(*futures)
    assert model.lines.count("huge") == 1000
    assert model.lines.index("small") < 100


async def test_a_full_queue_refuses_at_once_and_recovers(model):
    with runners_of(model, max_queue_tokens=100) as (runner, metrics):
        accepted = [await model.hold(runner)]
        with pytest.raises(Overloaded):
            for _ in range(100):
                accepted.append(runner.score(["text"]))
        assert 90 < value(metrics, "comity_queue_tokens") <= 100
        assert value(metrics, "comity_shed_total") == 1
        model.gate.set()
        await asyncio.gather(*accepted)
        assert value(metrics, "comity_queue_tokens") == 0
        assert (await runner.score(["again"])).results == [["again"]]


async def test_calls_larger_than_the_queue_are_accepted_and_leave_room_for_small_ones(model):
    with runners_of(model, max_queue_tokens=100) as (runner, _):
        model.gate.clear()
        futures = [runner.score(["huge"] * 500) for _ in range(2)]
        with pytest.raises(Overloaded):
            runner.score(["huge"] * 500)
        futures.append(runner.score(["small"]))
        model.gate.set()
        assert [len(a.results) for a in await asyncio.gather(*futures)] == [500, 500, 1]


async def test_no_work_is_done_for_a_caller_who_left(model):
    with runners_of(model) as (runner, metrics):
        await model.hold(runner)
        runner.score(["gone"] * 50 + ["gone\n" * 2000]).cancel()
        wanted = runner.score(["wanted"])
        model.gate.set()
        await wanted
    assert model.lines == ["held", "wanted"]
    assert value(metrics, "comity_abandoned_total") == 1


@pytest.mark.parametrize("bad", ["poison", "fine\n" * 2000 + "poison"], ids=["short", "long"])
async def test_a_bad_item_fails_only_its_own_call(model, bad):
    with runners_of(model) as (runner, metrics):
        await model.hold(runner)
        futures = [runner.score(texts) for texts in (["before"], ["ok", bad], ["after\n" * 999])]
        model.gate.set()
        before, failure, after = await asyncio.gather(*futures, return_exceptions=True)
        assert (await runner.score(["later"])).results == [["later"]]
    assert (before.results, after.results) == ([["before"]], [["after"] * 999])
    assert isinstance(failure, InferenceFailed)
    assert "poison" not in failure.message
    assert value(metrics, "comity_queue_tokens") == 0


async def test_one_call_uses_every_free_worker(model):
    with runners_of(model, workers=3) as (runner, _):
        model.gate.clear()
        future = runner.score(["text"] * 100)
        await until(lambda: len(model.batches) == 3)
        model.gate.set()
        await future


async def test_busy_runners_take_turns(model):
    other = GatedModel("tone")
    other.batches = model.batches
    with runners_of(model, other) as (runner, other_runner, _):
        await model.hold(runner)
        futures = [runner.score(["one"] * 100), other_runner.score(["two"] * 100)]
        model.gate.set()
        await asyncio.gather(*futures)
    assert [batch[0] for batch in model.batches[1:5]] == ["two", "one", "two", "one"]


async def test_the_queue_changes_no_reading_of_a_real_model():
    model = load_text_model("incivility")
    texts = [*TEXTS, long_text(5000) + RUDE, "```\n" + "x = 1\n" * 2000]
    with runners_of(model, workers=2) as (runner, _):
        answer = await runner.score(texts, vector=True)
    assert answer.results == model.read(texts, vector=True)
