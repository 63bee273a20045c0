"""What the runners of one process share."""

from contextlib import AsyncExitStack
from functools import cached_property

from comity.inference.loading import load_multilingual
from comity.inference.model import EngineOptions, ProseModel
from comity.serving.cores import usable_cores
from comity.serving.metrics import Metrics, QueueMetrics
from comity.serving.preparation import LongWorkThreads, LoopAllowance
from comity.serving.settings import Settings
from comity.serving.workers import WorkerPool

# A full queue should be a few seconds of work, so that latency is normal soon after a flood.
_QUEUE_TOKENS_PER_CORE = 28_000
_QUEUE_TOKENS_ON_CUDA = 500_000


class RunnerContext(AsyncExitStack):
    """The settings, threads and metrics. Leaving it stops the threads and whatever was added."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        super().__init__()
        self.settings = settings
        self.engine_options = EngineOptions(settings.device, 1, settings.max_batch_tokens)
        self.metrics = QueueMetrics(metrics)
        self.loop_allowance = LoopAllowance()
        self.long_work = LongWorkThreads()
        self.callback(self.long_work.close)
        self.pool = WorkerPool(settings.threads or usable_cores())
        self.callback(self.pool.close)

    @cached_property
    def multilingual(self) -> dict[str, ProseModel]:
        """Loaded once for all the text runners, unless it is switched off."""
        wanted = self.settings.multilingual
        return load_multilingual(self.settings.models, self.engine_options) if wanted else {}

    def queue_limit(self, device: str) -> int:
        """The tokens that a runner on that device accepts before it refuses calls."""
        on_cpu = _QUEUE_TOKENS_PER_CORE * self.pool.count
        usual = _QUEUE_TOKENS_ON_CUDA if device == "cuda" else on_cpu
        return self.settings.max_queue_tokens or usual
