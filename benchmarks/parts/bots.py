"""Accounts a second, from supplied events: rabbit-ng, the bare classifier and the service."""

from contextlib import ExitStack
from typing import Any

from benchmarks.bench import Bench
from benchmarks.contenders import Callers, Contender, Workers, race, workers
from benchmarks.peers import install_rabbit
from benchmarks.processes import comity_service
from comity.errors import Unavailable

BATCH = 10
_ACCOUNTS_A_TURN = 1000


def measure(bench: Bench) -> dict[str, Any]:
    # Real event lists are few, so they repeat. No contender caches anything.
    accounts = bench.accounts * -(-_ACCOUNTS_A_TURN // len(bench.accounts))
    skipped = []
    with ExitStack() as stack:
        start = stack.enter_context
        engine = start(workers(bench, "engine", "bots", bench.models))
        service = start(comity_service(bench))
        contenders: dict[str, Contender] = {
            "classifier": Workers(engine, accounts, BATCH),
            "served": Callers(service, "/v1/bots", "accounts", accounts, BATCH, bench.bulk_callers),
        }
        try:
            python = install_rabbit(bench.peers) / "python"
        except Unavailable as error:
            skipped.append(error.message)
        else:
            rabbit = start(workers(bench, "rabbit", python=python))
            contenders["rabbit"] = Workers(rabbit, accounts, 1)
        return {"contenders": race(bench, contenders), "skipped": skipped}
