"""Comments a second: one BERT-base classifier in its transformers pipeline, and imported."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.bench import BULK, ROOT, SINGLE_CALLERS, Bench
from benchmarks.contenders import Callers, Contender, Workers, measure_in_rounds, workers
from benchmarks.processes import comity_service
from comity.errors import Unavailable

MODEL = "unitary/toxic-bert"


def measure(bench: Bench) -> dict[str, Any]:
    texts, cores, route = bench.texts, bench.cores, "/v1/toxicity"
    with ExitStack() as stack:
        start = stack.enter_context
        models = Path(start(TemporaryDirectory(prefix="comity-imported-")))
        _import(models)
        service = start(comity_service(bench, models=models))
        berts = start(workers(bench, "bert", MODEL, copies=cores))
        contenders: dict[str, Contender] = {
            "bert_one_process": Workers(berts[:1], texts, 1, pipelines=1, threads=cores),
            "bert_each_core": Workers(berts, texts, 1, pipelines=1, threads=1),
            "toxicity_bulk": Callers(service, route, "texts", texts, BULK, bench.bulk_callers),
            "toxicity_single": Callers(service, route, "texts", texts, 1, SINGLE_CALLERS),
        }
        figures = measure_in_rounds(bench, contenders)
        memory = service.child.memory()._asdict()
    return {"model": MODEL, "contenders": figures, "memory": memory}


def _import(models: Path) -> None:
    command = [sys.executable, "-m", "comity_training", "import", MODEL, "--detector", "toxicity"]
    command += ["--label", "toxic", "--output", str(models)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Unavailable(f"{MODEL} was not imported: {' '.join(done.stderr.split())[-300:]}")
