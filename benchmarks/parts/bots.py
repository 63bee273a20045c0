"""Accounts a second, from supplied events: rabbit-ng, the bare classifier and the service."""

from contextlib import ExitStack
from math import gcd
from typing import Any

from benchmarks.bench import Bench, Peer
from benchmarks.contenders import Callers, Contender, Workers, measure_in_rounds, workers
from benchmarks.peers import install_rabbit
from benchmarks.processes import comity_service
from comity.errors import Unavailable

BATCH = 10


def measure(bench: Bench) -> dict[str, Any]:
    # Real event lists are few, so they repeat, here until they fill whole batches.
    accounts = bench.accounts * (BATCH // gcd(BATCH, len(bench.accounts)))
    skipped = []
    with ExitStack() as stack:
        start = stack.enter_context
        engines = start(workers(bench, "engine", "bots", bench.models, copies=bench.cores))
        service = start(comity_service(bench))
        contenders: dict[str, Contender] = {
            "classifier": Workers(engines, accounts, BATCH),
            "served": Callers(service, "/v1/bots", "accounts", accounts, BATCH, bench.bulk_callers),
        }
        if Peer.rabbit not in bench.without:
            try:
                python = install_rabbit(bench.peers) / "python"
            except Unavailable as error:
                skipped.append(error.message)
            else:
                rabbits = start(workers(bench, "rabbit", python=python, copies=bench.cores))
                contenders["rabbit_one_process"] = Workers(rabbits[:1], accounts, 1)
                contenders["rabbit_each_core"] = Workers(rabbits, accounts, 1)
        figures = measure_in_rounds(bench, contenders)
        memory = service.child.memory()._asdict()
    return {"contenders": figures, "memory": memory, "skipped": skipped}
