"""Comments a second: BERT-base, infinity-emb, the bare engine and the service."""

from contextlib import ExitStack
from typing import Any

from benchmarks import machine
from benchmarks.bench import BULK, SINGLE_CALLERS, Bench, Peer
from benchmarks.contenders import Callers, Contender, Workers, measure_in_rounds, workers
from benchmarks.infinity import infinity_service
from benchmarks.processes import Child, comity_service
from comity.errors import Unavailable


def measure(bench: Bench) -> dict[str, Any]:
    texts, cores = bench.texts, bench.cores
    loads = {"bulk": (BULK, bench.bulk_callers), "single": (1, SINGLE_CALLERS)}
    skipped, set_ups = [], {}
    with ExitStack() as stack:
        start = stack.enter_context
        engines = start(workers(bench, "engine", "toxicity", bench.models, copies=cores))
        service = start(comity_service(bench))
        contenders: dict[str, Contender] = {
            "engine": Workers(engines, texts, BULK),
            "toxicity_bulk": Callers(service, "/v1/toxicity", "texts", texts, *loads["bulk"]),
            "toxicity_single": Callers(service, "/v1/toxicity", "texts", texts, *loads["single"]),
            "analyze_bulk": Callers(service, "/v1/analyze", "texts", texts, *loads["bulk"]),
        }
        if Peer.bert not in bench.without:
            contenders |= _berts(bench, start(workers(bench, "bert", copies=cores)))
        if Peer.infinity not in bench.without:
            try:
                infinity = start(infinity_service(bench))
                for size, load in loads.items():
                    rates = set_ups[f"infinity_{size}"] = infinity.trials(bench.seconds / 3, *load)
                    best = max(rates, key=rates.__getitem__)
                    contenders[f"infinity_{size}"] = infinity.callers(best, *load)
            except Unavailable as error:
                skipped.append(error.message)
        figures = measure_in_rounds(bench, contenders)
        memory = service.child.memory()._asdict()
    return {"contenders": figures, "trials": set_ups, "memory": memory, "skipped": skipped}


def _berts(bench: Bench, berts: list[Child]) -> dict[str, Contender]:
    texts, cores = bench.texts, bench.cores
    contenders: dict[str, Contender] = {
        "bert_one_process": Workers(berts[:1], texts, 1, pipelines=1, threads=cores),
        "bert_each_core": Workers(berts, texts, 1, pipelines=1, threads=1),
        "three_berts_one_process": Workers(berts[:1], texts, 1, pipelines=3, threads=cores),
        "three_berts_each_core": Workers(berts, texts, 1, pipelines=3, threads=1),
    }
    if machine.has_bfloat16():
        contenders["bert_bfloat16"] = Workers(
            berts, texts, 1, pipelines=1, threads=1, dtype="bfloat16"
        )
    return contenders
