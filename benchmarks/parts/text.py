"""Comments a second: BERT-base, infinity-emb, the bare engine and the service."""

from contextlib import ExitStack
from typing import Any

from benchmarks.bench import BULK, SINGLE_CALLERS, Bench
from benchmarks.contenders import Callers, Contender, Workers, race, workers
from benchmarks.processes import comity_service, infinity_service
from comity.errors import Unavailable


def measure(bench: Bench) -> dict[str, Any]:
    texts, cores = bench.texts, bench.cores
    bulk, single = (texts, BULK, bench.bulk_callers), (texts, 1, SINGLE_CALLERS)
    skipped = []
    with ExitStack() as stack:
        start = stack.enter_context
        engines = start(workers(bench, "engine", "toxicity", bench.models, copies=cores))
        berts = {
            "bert": start(workers(bench, "bert", 1, cores)),
            "bert_each_core": start(workers(bench, "bert", 1, 1, copies=cores)),
            "three_berts": start(workers(bench, "bert", 3, cores)),
        }
        service = start(comity_service(bench))
        contenders: dict[str, Contender] = {
            **{name: Workers(children, texts, 1) for name, children in berts.items()},
            "engine": Workers(engines, texts, BULK),
            "toxicity_bulk": Callers(service, "/v1/toxicity", "texts", *bulk),
            "toxicity_single": Callers(service, "/v1/toxicity", "texts", *single),
            "analyze_bulk": Callers(service, "/v1/analyze", "texts", *bulk),
        }
        try:
            infinity = start(infinity_service(bench))
        except Unavailable as error:
            skipped.append(error.message)
        else:
            contenders["infinity_bulk"] = Callers(infinity, "/classify", "input", *bulk)
            contenders["infinity_single"] = Callers(infinity, "/classify", "input", *single)
        figures = race(bench, contenders)
        memory = service.child.memory()._asdict()
    return {"contenders": figures, "memory": memory, "skipped": skipped}
