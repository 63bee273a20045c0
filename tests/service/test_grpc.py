import typing
from contextlib import suppress

import grpc
import pytest
from google.protobuf import descriptor_pb2, json_format
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_tools import protoc
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel
from typing_extensions import is_typeddict

from comity.api.accounts import FEATURE_NAMES
from comity.api.detectors import DETECTORS
from comity.errors import BadInput, TooLarge
from comity.rpc import comity_pb2 as pb
from comity.rpc import comity_pb2_grpc
from comity.rpc.counting import check_items
from tests.service.bento import CHECKOUT
from tests.service.declared import OPERATIONS
from tests.service.samples import (
    PLAIN,
    POLISH,
    RUDE,
    TEXTS,
    THREAD,
    account,
    assert_one_verdict_each,
)

METHODS = pb.DESCRIPTOR.services_by_name["Comity"].methods_by_name
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 10**9) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
)
FEATURES = dict.fromkeys(FEATURE_NAMES, 3) | {FEATURE_NAMES[-1]: None}
ACCOUNTS = [account(), account("idle", 0), {"login": "known", "features": FEATURES}, {"login": "x"}]


@pytest.fixture(scope="module")
def channel(service):
    with grpc.insecure_channel(service.grpc_address) as channel:
        yield channel


def call(channel, name, body):
    request = json_format.ParseDict(body, GetMessageClass(METHODS[name].input_type)())
    return getattr(comity_pb2_grpc.ComityStub(channel), name)(request)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("Analyze", {"texts": TEXTS}),
        ("Analyze", {"texts": []}),
        (
            "Analyze",
            {
                "texts": TEXTS,
                "detectors": list(DETECTORS),
                "tone_step": False,
            },
        ),
        ("Tone", {"texts": TEXTS, "thresholds": {"tone": 0}}),
        ("Incivility", {"texts": TEXTS, "sensitivity": "sensitive"}),
        ("Toxicity", {"texts": TEXTS}),
        ("Bots", {"accounts": ACCOUNTS, "explain": True}),
        ("Bots", {"accounts": [account(count=3)], "use_login": True, "min_events": 2}),
        ("Bots", {"accounts": [account(f"user-{n}") for n in range(30)]}),
        ("Threads", {"threads": [THREAD, {"messages": []}], "bots": ["ann"]}),
        ("Models", {}),
    ],
)
def test_grpc_answers_as_http_does(channel, client, name, body):
    path = f"/v1/{name.lower()}"
    over_http = client.get(path) if name == "Models" else client.post(path, json=body)
    answer = call(channel, name, body)
    assert answer == json_format.ParseDict(over_http.json(), type(answer)())


def test_texts_and_threads_have_one_verdict(channel):
    texts = [RUDE, PLAIN, POLISH]
    threads = [{"messages": [{"text": text}]} for text in texts]
    for name, body in (("Analyze", {"texts": texts}), ("Threads", {"threads": threads})):
        answer = json_format.MessageToDict(
            call(channel, name, body), always_print_fields_with_no_presence=True
        )
        assert_one_verdict_each(answer["results"])


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("Analyze", {"texts": ["a"], "detectors": ["spam"]}),
        ("Tone", {"texts": [""] * 1001}),
        ("Bots", {"accounts": [{}] * 1001}),
        ("Threads", {"threads": [{"messages": [{}] * 600}] * 2}),
        ("Toxicity", {"texts": ["a" * 5_000_000]}),
        ("Bots", {"accounts": [{"login": "a", "events": [1]}]}),
        ("Threads", {"threads": [{"messages": [{"text": "a", "created_at": "soon"}]}]}),
    ],
)
def test_grpc_refuses_as_http_does(channel, client, name, body):
    error = client.post(f"/v1/{name.lower()}", json=body).json()["error"]
    with pytest.raises(grpc.RpcError) as raised:
        call(channel, name, body)
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert raised.value.details() == error["message"]
    assert ("comity-error-code", error["code"]) in raised.value.trailing_metadata()


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"\xff\xff\xff", "INVALID_ARGUMENT"),
        (b"\x0a\x03\xed\xa0\xbd", "INVALID_ARGUMENT"),
        (
            pb.TextsRequest(thresholds={"tone": float("nan")}).SerializeToString(),
            "INVALID_ARGUMENT",
        ),
        (b" " * 9_000_000, "RESOURCE_EXHAUSTED"),
    ],
    ids=["binary", "surrogate", "nan", "oversized"],
)
def test_a_malformed_message_is_the_callers_error(channel, data, code):
    with pytest.raises(grpc.RpcError) as raised:
        channel.unary_unary("/comity.v1.Comity/Tone")(data)
    assert raised.value.code().name == code


@given(JSON)
def test_items_are_counted_on_the_wire_as_they_would_be_in_json(value):
    def inside(value):
        inner = value.values() if isinstance(value, dict) else value
        return sum(1 + inside(each) for each in inner) if isinstance(value, dict | list) else 0

    body = {"accounts": [{"login": "padding" * 1000, "events": [value]}], "min_confidence": 0.5}
    data, count = json_format.ParseDict(body, pb.BotsRequest()).SerializeToString(), inside(value)
    check_items(pb.BotsRequest.DESCRIPTOR, data, count + 2)
    with pytest.raises(TooLarge):
        check_items(pb.BotsRequest.DESCRIPTOR, data, count + 1)


@given(st.binary())
def test_any_bytes_are_counted_or_refused(data):
    with suppress(BadInput, TooLarge):
        assert check_items(pb.BotsRequest.DESCRIPTOR, data, 2) is None


def test_a_million_empty_accounts_are_refused_before_they_are_decoded(channel):
    # The decoder would stop at the last bytes, with another error.
    call = channel.unary_unary("/comity.v1.Comity/Bots").future(b"\n\0" * 1_000_000 + b"\xff")
    assert "over 750,000" in call.details()


def test_health_and_reflection(channel):
    check = health_pb2_grpc.HealthStub(channel).Check
    for name in ("", "comity.v1.Comity"):
        status = check(health_pb2.HealthCheckRequest(service=name)).status
        assert status == health_pb2.HealthCheckResponse.SERVING
    database = ProtoReflectionDescriptorDatabase(channel)
    assert "comity.v1.Comity" in database.get_services()
    (described,) = database.FindFileContainingSymbol("comity.v1.Comity").service
    assert [method.name for method in described.method] == [op.name for op in OPERATIONS]


def test_the_generated_code_is_that_of_the_proto_file(tmp_path):
    includes = [f"-I{CHECKOUT}", f"-I{protoc._get_resource_file_name('grpc_tools', '_proto')}"]
    compiled = tmp_path / "set"
    arguments = [*includes, f"--descriptor_set_out={compiled}", "comity/rpc/comity.proto"]
    assert protoc.main(["protoc", *arguments]) == 0
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file
    for message in file.message_type:
        for kind in (message, *message.nested_type):
            for field in kind.field:
                field.ClearField("json_name")
    assert file.SerializeToString() == pb.DESCRIPTOR.serialized_pb


def assert_mirrors(kind, message):
    if is_typeddict(kind):
        fields = typing.get_type_hints(kind)
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = {name: field.annotation for name, field in kind.model_fields.items()}
    else:
        for inner in typing.get_args(kind):
            assert_mirrors(inner, message)
        return
    if message.GetOptions().map_entry:
        message = message.fields_by_name["value"].message_type
    assert set(fields) == set(message.fields_by_name), message.name
    for name, inner in fields.items():
        assert_mirrors(inner, message.fields_by_name[name].message_type)


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.name)
def test_the_messages_have_the_fields_of_the_json(operation):
    assert_mirrors(operation.request, METHODS[operation.name].input_type)
    assert_mirrors(operation.response, METHODS[operation.name].output_type)
