"""The public gRPC port, which passes bytes to and from gRPC's own server on loopback.

That server cannot stop without cancelling the calls that are just arriving, and it has no way to
warn its clients first. The relay can: it sends HTTP/2's GOAWAY while the server still answers.
"""

import asyncio
import socket
import ssl
from asyncio import StreamReader, StreamWriter
from contextlib import closing, suppress

_FRAME_HEADER_BYTES = 9
# A frame of 8 bytes and type 7 on stream 0: every call is still accepted, and there is no error.
_GOAWAY = bytes.fromhex("000008 07 00 00000000  7fffffff 00000000")
_CHUNK_BYTES = 256 * 1024
# A client closes its connection once its calls are answered. After this long, one that has not
# has at least read the GOAWAY, and starts no more.
_NOTICE_S = 5


class Relay:
    """Relays to `port` on loopback."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._connections: set[asyncio.Task[None]] = set()
        self._greeted: set[StreamWriter] = set()

    async def start(self, listener: socket.socket, tls: ssl.SSLContext | None) -> None:
        """Take connections on a bound socket."""
        if tls:
            tls.set_alpn_protocols(["h2"])
        self._server = await asyncio.start_server(self._accept, sock=listener, ssl=tls)

    async def send_clients_away(self) -> None:
        """Close the port, and wait for the clients to take their next calls elsewhere."""
        self._server.close()
        for client in self._greeted:
            if not client.is_closing():
                client.write(_GOAWAY)
        await self.wait_for_connections()

    async def wait_for_connections(self) -> None:
        """Give the open connections a moment to end."""
        if self._connections:
            await asyncio.wait(self._connections, timeout=_NOTICE_S)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        task = asyncio.create_task(self._relay(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)

    async def _relay(self, from_client: StreamReader, client: StreamWriter) -> None:
        with closing(client), suppress(OSError, EOFError):
            from_server, server = await asyncio.open_connection("127.0.0.1", self._port)
            copying = asyncio.create_task(_copy(from_client, server))
            try:
                # Only whole frames are written, so that a GOAWAY can follow any of them.
                while not client.is_closing():
                    header = await from_server.readexactly(_FRAME_HEADER_BYTES)
                    payload = await from_server.readexactly(int.from_bytes(header[:3]))
                    if client not in self._greeted and not self._server.is_serving():
                        payload += _GOAWAY
                    self._greeted.add(client)
                    await _write(client, header + payload)
            finally:
                self._greeted.discard(client)
                copying.cancel()
                server.close()


async def _copy(reader: StreamReader, writer: StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(_CHUNK_BYTES):
            await _write(writer, chunk)


async def _write(writer: StreamWriter, data: bytes) -> None:
    if writer.is_closing():
        raise ConnectionError
    writer.write(data)
    await writer.drain()
