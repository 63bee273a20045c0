"""What a Service's cluster IP does: hand each new connection to one of the ready pods."""

import random
import select
import socket
import socketserver
import threading
from contextlib import suppress


class Balancer(socketserver.ThreadingTCPServer):
    """Like kube-proxy, it picks at random, never retries, and leaves open connections alone."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port = self.server_address[1]
        self.endpoints = frozenset()
        self.random = random.Random(0)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        ports = sorted(self.server.endpoints)
        if not ports:
            return
        address = ("127.0.0.1", self.server.random.choice(ports))
        with suppress(OSError), socket.create_connection(address) as pod:
            other_end = {self.request: pod, pod: self.request}
            for end in other_end:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while True:
                for end in select.select(list(other_end), [], [])[0]:
                    if not (chunk := end.recv(65536)):
                        return
                    other_end[end].sendall(chunk)
