"""What the multilingual model costs English, and comments a second in other languages."""

from typing import Any

from benchmarks import corpus
from benchmarks.bench import BULK, Bench
from benchmarks.contenders import Callers, measure_in_rounds
from benchmarks.parts.compare import ROUTES, compare_route
from benchmarks.processes import comity_service
from comity.artifacts import find_model, verify_model
from comity.heads import MULTILINGUAL


def measure(bench: Bench) -> dict[str, Any]:
    manifest = verify_model(find_model(MULTILINGUAL, bench.models))
    others = corpus.load_other_languages(manifest.config["languages"])
    with (
        comity_service(bench) as service,
        comity_service(bench, settings={"COMITY_MULTILINGUAL": "false"}) as without,
    ):
        servers = {"this": service, "baseline": without}
        english = {r: compare_route(bench, servers, r, BULK, bench.bulk_callers) for r in ROUTES}
        callers = {
            r: Callers(service, r, "texts", others, BULK, bench.bulk_callers) for r in ROUTES
        }
        return {
            "version": manifest.version,
            "english": english,
            "others": measure_in_rounds(bench, callers),
            "other_texts": len(others),
            "memory": {name: one.child.memory()._asdict() for name, one in servers.items()},
        }
