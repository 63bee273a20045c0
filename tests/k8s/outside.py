"""What the pods call outside the cluster, on one loopback port: a trace collector and GitHub."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


class Outside(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.exports = []
        self.github_credentials = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def spans(self, trace_id):
        """The spans of a trace, by the name of the service that made them."""
        return {
            attribute.value.string_value: span
            for export in list(self.exports)
            for group in ExportTraceServiceRequest.FromString(export).resource_spans
            for attribute in group.resource.attributes
            if attribute.key == "service.name"
            for scope in group.scope_spans
            for span in scope.spans
            if span.trace_id.hex() == trace_id
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.exports.append(self.rfile.read(int(self.headers["content-length"])))
        self._reply(b"")

    def do_GET(self):
        self.server.github_credentials.append(self.headers["authorization"])
        self._reply(b'{"type": "Organization"}')

    def _reply(self, body):
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
