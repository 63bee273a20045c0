import asyncio
import threading

import pytest

from comity.api.accounts import BotsRequest
from comity.bots.classifier import BotClassifier
from comity.errors import InferenceFailed, Overloaded
from comity.inference.loading import load_text_model
from comity.serving import preparation
from comity.serving.bot_runner import BotRunner
from comity.serving.context import RunnerContext
from comity.serving.metrics import Metrics
from comity.serving.settings import Settings
from comity.serving.text_runner import TextRunner
from tests.servers import PATIENCE_S
from tests.service.gated import GatedModel, runners_of, until
from tests.service.samples import RUDE, TEXTS, account, long_text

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


@pytest.mark.parametrize("lines", [0, 600, 2000])
@pytest.mark.parametrize("bad", ["poison", "unreadable"])
async def test_a_bad_item_fails_only_its_own_call(model, lines, bad):
    bad = "fine\n" * lines + bad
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


async def test_a_cleared_comment_is_answered_at_once_while_every_worker_is_busy(model, monkeypatch):
    monkeypatch.setattr(preparation, "_LOOP_S_PER_TURN", PATIENCE_S)
    with runners_of(model) as (runner, metrics):
        held = await model.hold(runner)
        queued = value(metrics, "comity_queue_tokens")
        assert runner.score(["ordinary\nordinary", ""]).result().results == [[], []]
        assert value(metrics, "comity_queue_tokens") == queued
        mixed = runner.score(["ordinary", "ordinary\nodd"])
        model.gate.set()
        await held
        assert (await mixed).results == [[], ["odd"]]
    assert model.lines == ["held", "odd"]
    names = ("sentences", "sentences_cleared", "items")
    assert [value(metrics, f"comity_{name}_total") for name in names] == [6, 4, 5]


@pytest.mark.parametrize(
    ("texts", "vector", "thread"),
    [
        (["ordinary"] * 1000, False, "worker"),
        (["ordinary\n" * 1000], False, "long-work"),
        (["ordinary"], True, "worker"),
    ],
    ids=["many", "long", "vector"],
)
async def test_a_large_call_is_prepared_off_the_event_loop(model, texts, vector, thread):
    with runners_of(model) as (runner, metrics):
        assert (await runner.score(texts, vector=vector)).results == [[]] * len(texts)
    assert all(name.startswith(thread) for name in model.prepared_on)
    assert (model.batches, value(metrics, "comity_sentences_cleared_total")) == (
        [],
        "".join(texts).count("ordinary"),
    )


async def test_a_burst_of_cleared_comments_overflows_into_the_queue_and_is_refused(
    model, monkeypatch
):
    monkeypatch.setattr(preparation, "_LOOP_S_PER_TURN", 1e-9)
    with runners_of(model, max_queue_tokens=100) as (runner, _):
        accepted = [await model.hold(runner)]
        with pytest.raises(Overloaded):
            for _ in range(100):
                accepted.append(runner.score(["ordinary"]))
        assert [future.done() for future in accepted[1:3]] == [True, False]
        model.gate.set()
        await asyncio.gather(*accepted)
        assert runner.score(["ordinary"]).done()


async def test_a_huge_bots_request_keeps_no_comment_waiting(model):
    started, finish = threading.Event(), threading.Event()

    class Classifier(BotClassifier):
        def classify_offline(self, *arguments):
            started.set()
            assert finish.wait(PATIENCE_S)
            return super().classify_offline(*arguments)

    request = BotsRequest(accounts=[account(f"user-{n}") for n in range(200)])
    async with RunnerContext(Settings(threads=1), Metrics()) as context:
        comments, bots = TextRunner(model, context), BotRunner(Classifier(), None, context)
        huge = bots.score([request])
        await until(started.is_set)
        answer = await comments.score(["short", "long\n" * 2000])
        assert len(answer.results) == 2 and not huge.done()
        finish.set()
        assert (await huge).results == [BotClassifier().classify_offline(request.accounts)]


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
