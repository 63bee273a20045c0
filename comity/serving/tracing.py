"""OpenTelemetry traces, switched on by the standard variable that names a collector.

Spans are made here and not by a library's instrumentation, which would record query strings.
"""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from opentelemetry import propagate, trace
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from comity.serving.logs import request_id

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_NO_SPAN = nullcontext()


class Tracing:
    """Makes spans, or costs nothing when no collector is named."""

    def __init__(self, service: str) -> None:
        self._provider: TracerProvider | None = None
        if not any(os.environ.get(name) for name in _ENDPOINTS):
            return
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        name = os.environ.get("OTEL_SERVICE_NAME") or service
        self._provider = TracerProvider(resource=Resource.create({SERVICE_NAME: name}))
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("comity")

    def serving(self, headers: Mapping[str, Any]) -> AbstractContextManager[object]:
        """A server span, under the parent that `headers` name. Call `describe` before it ends."""
        if self._provider is None:
            return _NO_SPAN
        return self._tracer.start_as_current_span(
            "request",
            propagate.extract(headers),
            trace.SpanKind.SERVER,
            record_exception=False,
            set_status_on_exception=False,
        )

    def describe(self, route: str, protocol: str, status: int) -> None:
        """Name the current span and record how its request ended."""
        if self._provider is None:
            return
        span = trace.get_current_span()
        span.update_name(route)
        span.set_attributes(
            {
                "comity.protocol": protocol,
                "comity.request_id": request_id.get() or "",
                "http.route": route,
                "http.response.status_code": status,
            }
        )
        if status >= 500:
            span.set_status(trace.StatusCode.ERROR)

    def headers(self) -> dict[str, str]:
        """What lets a runner continue the current trace."""
        headers: dict[str, str] = {}
        if self._provider is not None:
            propagate.inject(headers)
        return headers

    def close(self) -> None:
        """Send the spans that are still buffered."""
        if self._provider is not None:
            self._provider.shutdown()
