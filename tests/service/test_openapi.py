import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.servers import PATIENCE_S
from tests.service.declared import OPERATIONS

ROUTES = [(op.path, op.method) for op in OPERATIONS] + [("/readyz", "GET")]


@pytest.fixture(scope="module")
def schema(service):
    return schemathesis.openapi.from_url(f"{service.url}/docs.json")


def test_the_document_is_valid_and_has_every_operation(schema):
    schema.validate()
    assert {path for path, _ in ROUTES} | {"/livez", "/metrics"} == set(schema)


@pytest.mark.parametrize(
    ("path", "method", "mode"),
    [
        (path, method, mode)
        for path, method in ROUTES
        for mode in GenerationMode
        if method == "POST" or mode is GenerationMode.POSITIVE
    ],
)
def test_generated_requests_get_documented_answers_and_no_server_error(schema, path, method, mode):
    @settings(max_examples=20, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(schema[path][method].as_strategy(generation_mode=mode))
    def check(case):
        response = case.call(timeout=PATIENCE_S)
        others = [check for check in schemathesis.checks.CHECKS.get_all() if check not in wanted]
        case.validate_response(response, checks=wanted, excluded_checks=others)

    wanted = [not_a_server_error, status_code_conformance, response_schema_conformance]
    check()
