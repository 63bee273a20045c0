"""A whole load test: every stage in turn, with a progress bar."""

from collections.abc import Sequence
from functools import partial

from rich.console import Console
from rich.progress import Progress, TaskID

from comity.loadtest.driver import driving
from comity.loadtest.routes import encode
from comity.loadtest.scenario import Stage, Target
from comity.loadtest.summary import Objectives, Result, summarize


def run_stages(
    target: Target, stages: Sequence[Stage], texts: Sequence[str], objectives: Objectives, seed: int
) -> tuple[list[Result], bool]:
    """The stages' results, and whether Ctrl-C cut them short."""
    requests = {
        (route, batch): encode(route, texts, batch, grpc=target.is_grpc, seed=seed)
        for route, batch in dict.fromkeys((stage.route, stage.batch) for stage in stages)
    }
    console = Console(stderr=True)
    progress = Progress(console=console, transient=True, disable=not console.is_terminal)

    def advance(task: TaskID, seconds: float) -> None:
        progress.update(task, completed=seconds)

    results = []
    with driving(target) as driver, progress:
        for trial in requests.values():
            driver.check(trial)
        for stage in stages:
            total = stage.warm_up_s + stage.duration_s
            task = progress.add_task(f"{stage.route}, {stage.load}", total=total)
            observed = driver.run(stage, requests[stage.route, stage.batch], partial(advance, task))
            results.append(summarize(stage, observed, objectives))
            if observed.interrupted:
                return results, True
    return results, False
