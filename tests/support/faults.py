"""Connection faults, for `Raw(act=...)`."""

import socket
import struct


def reset_connection(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.connection.close()


def withhold_response(handler):
    handler.server.stopping.wait(30)


def stream_slowly(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 1000\r\n\r\n")
    while not handler.server.stopping.wait(0.05):
        handler.wfile.write(b" ")
