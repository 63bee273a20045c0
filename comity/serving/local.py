"""Starting runners in this process."""

from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager

from comity.bots.classifier import BotClassifier
from comity.github import GitHubClient, read_settings
from comity.inference.loading import load_text_model
from comity.inference.model import EngineOptions
from comity.serving.bot_runner import BotRunner
from comity.serving.cores import usable_cores
from comity.serving.metrics import Metrics, QueueMetrics
from comity.serving.runner import Runner
from comity.serving.settings import Settings
from comity.serving.slots import Slots
from comity.serving.text_runner import TextRunner

# A full queue should be a few seconds of work, so that latency is normal soon after a flood.
_QUEUE_TOKENS_PER_CORE = 28_000
_QUEUE_TOKENS_ON_CUDA = 500_000
# Look-ups stop short of the deadline, so that the accounts already found are still answered.
_LOOKUP_SHARE_OF_DEADLINE = 0.8


@asynccontextmanager
async def local_runners(
    names: Sequence[str], settings: Settings, metrics: Metrics
) -> AsyncIterator[dict[str, Runner]]:
    """Verify, load and warm up the named runners, which then share this process's cores."""
    runners: dict[str, Runner] = {}
    if not names:
        yield runners
        return
    async with AsyncExitStack() as stack:
        aside = ThreadPoolExecutor(1, "long-texts")
        stack.callback(aside.shutdown, cancel_futures=True)
        slots = Slots(settings.threads or usable_cores())
        stack.callback(slots.close)
        queues = QueueMetrics(metrics)

        def limit(device: str) -> int:
            on_cpu = _QUEUE_TOKENS_PER_CORE * slots.count
            usual = _QUEUE_TOKENS_ON_CUDA if device == "cuda" else on_cpu
            return settings.max_queue_tokens or usual

        for name in names:
            if name == "bots":
                runners[name] = BotRunner(
                    BotClassifier(settings.models),
                    await stack.enter_async_context(GitHubClient(read_settings())),
                    slots,
                    queues,
                    max_queue_tokens=limit("cpu"),
                    lookup_s=settings.timeout_s * _LOOKUP_SHARE_OF_DEADLINE,
                )
            else:
                options = EngineOptions(settings.device, 1, settings.max_batch_tokens)
                model = load_text_model(name, settings.models, options)
                runners[name] = TextRunner(model, slots, aside, queues, limit(model.info["device"]))
            metrics.runner_up.labels(name).set(1)
        yield runners
