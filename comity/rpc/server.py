"""The gRPC server: the operations, with standard health and reflection."""

import asyncio
import socket
import ssl
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from comity.api.limits import MAX_BODY_BYTES
from comity.errors import BadInput, DeadlineExceeded
from comity.rpc import comity_pb2
from comity.rpc.messages import parse_request
from comity.rpc.relay import Relay
from comity.serving.admission import BODY_TIMEOUT_S, SMALL_BODY_BYTES, Claim, body_memory
from comity.serving.callers import current_caller
from comity.serving.gateway import Gateway
from comity.serving.keys import bearer_token
from comity.serving.logs import begin_request, for_caller
from comity.serving.metrics import CALLER_LEFT
from comity.serving.operations import Operation

_SERVICE = comity_pb2.DESCRIPTOR.services_by_name["Comity"]
_CODES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    # Not RESOURCE_EXHAUSTED, which tells a client that trying again may help.
    413: grpc.StatusCode.INVALID_ARGUMENT,
    429: grpc.StatusCode.RESOURCE_EXHAUSTED,
    503: grpc.StatusCode.UNAVAILABLE,
    504: grpc.StatusCode.DEADLINE_EXCEEDED,
}
_HEALTH_EVERY_S = 0.2
# A caller's clock starts first, so its deadline arrives here as a slightly early cancellation.
_DEADLINE_SLACK_S = 0.02
# Memory is claimed before a message's values are counted, so they are guessed from its size.
_BYTES_PER_VALUE = 16

_Context: TypeAlias = grpc.aio.ServicerContext


class GrpcServer:
    """Runs on the event loop of the HTTP server."""

    def __init__(self, gateway: Gateway, operations: Sequence[Operation]) -> None:
        self._gateway = gateway
        self._draining = False
        self._executor = ThreadPoolExecutor(1, "large-messages")
        age_ms = int(gateway.settings.grpc_max_connection_age_s * 1000)
        self._server = grpc.aio.server(
            options=[
                # Otherwise a second service would silently share the port with the first.
                ("grpc.so_reuseport", 0),
                ("grpc.max_receive_message_length", MAX_BODY_BYTES),
                # Clients keep one connection for ever, and would never find a new replica.
                ("grpc.max_connection_age_ms", age_ms),
                # gRPC would cancel a burst by itself; the queues refuse it, and say so.
                ("grpc.server.max_pending_requests", 30_000),
                ("grpc.server.max_pending_requests_hard_limit", 30_000),
            ]
        )
        # As streams, so that a call's key is checked before its message is received.
        handlers = {
            operation.name: grpc.stream_unary_rpc_method_handler(self._handler(operation))
            for operation in operations
        }
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(_SERVICE.full_name, handlers)]
        )
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [_SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )

    async def start(self, listener: socket.socket, tls: ssl.SSLContext | None) -> None:
        """Take calls on a bound socket."""
        self._relay = Relay(self._server.add_insecure_port("127.0.0.1:0"))
        await self._server.start()
        await self._relay.start(listener, tls)
        self._reporting = asyncio.create_task(self._report_health())

    def start_draining(self) -> None:
        """Fail health checks from now on, while still answering."""
        self._draining = True

    async def stop(self) -> None:
        """Refuse new calls, and give those in progress time to finish."""
        if not self._reporting.cancel():
            return
        await self._health.enter_graceful_shutdown()
        give_up_at = time.monotonic() + self._gateway.settings.drain_timeout_s
        await self._relay.send_clients_away()
        await self._server.stop(max(give_up_at - time.monotonic(), 0))
        await self._relay.wait_for_connections()
        self._executor.shutdown(wait=False, cancel_futures=True)

    async def _report_health(self) -> None:
        states, reported = health_pb2.HealthCheckResponse, None
        while True:
            ready = not self._draining and all(r.up for r in self._gateway.runners.values())
            if ready != reported:
                for name in ("", _SERVICE.full_name):
                    await self._health.set(name, states.SERVING if ready else states.NOT_SERVING)
                reported = ready
            await asyncio.sleep(_HEALTH_EVERY_S)

    async def _run(self, operation: Operation, kind: type[Message], context: _Context) -> Any:
        try:
            async with asyncio.timeout(BODY_TIMEOUT_S):
                data = await context.read()
        except TimeoutError:
            data = None
        if not isinstance(data, bytes):
            raise BadInput("the call's message did not arrive")
        if len(data) <= SMALL_BODY_BYTES:
            return await operation.run(parse_request(kind, data))
        claim = Claim(self._gateway.bodies, current_caller.get())
        claim.resize(body_memory(len(data), len(data) // _BYTES_PER_VALUE))
        try:
            # Unpacking megabytes of events takes seconds, for which other callers must not wait.
            parsing = self._executor.submit(parse_request, kind, data)
            return await operation.run(await asyncio.wrap_future(parsing))
        finally:
            claim.release()

    def _handler(self, operation: Operation) -> Callable[[object, _Context], Awaitable[bytes]]:
        gateway, route = self._gateway, operation.path
        method = _SERVICE.methods_by_name[operation.name]
        request_kind = GetMessageClass(method.input_type)
        response_kind = GetMessageClass(method.output_type)
        gateway.monitoring.expect(route, "grpc")

        # It reads bytes, so that a malformed message is the caller's error and not gRPC's INTERNAL.
        async def handle(_: object, context: _Context) -> bytes:
            started, status = time.perf_counter(), CALLER_LEFT
            metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
            trailers = [("x-request-id", begin_request(metadata.get("x-request-id")))]
            with gateway.monitoring.tracing.serving(metadata):
                try:
                    gateway.authenticate(bearer_token(metadata.get("authorization")))
                    response = response_kind(**await self._run(operation, request_kind, context))
                    context.set_trailing_metadata(tuple(trailers))
                    status = 200
                    return response.SerializeToString()
                except asyncio.CancelledError:
                    remaining = context.time_remaining()
                    if remaining is not None and remaining < _DEADLINE_SLACK_S:
                        status = DeadlineExceeded.status
                    raise
                except Exception as cause:
                    error = for_caller(cause)
                    status = error.status
                finally:
                    gateway.monitoring.record(route, "grpc", status, time.perf_counter() - started)
            trailers.append(("comity-error-code", error.code))
            if status in (429, 503):
                trailers.append(("retry-after", "1"))
            context.set_trailing_metadata(tuple(trailers))
            context.set_code(_CODES.get(status, grpc.StatusCode.INTERNAL))
            context.set_details(error.message)
            return b""

        return handle
