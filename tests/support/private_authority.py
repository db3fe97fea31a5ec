"""A TLS front for a server on loopback, whose certificate a private authority has signed."""

import select
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import urlsplit

_NEW = "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
_AUTHORITY = "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign"
_SERVER = (
    "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key"
    " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
)


@contextmanager
def behind_tls(url, folder):
    """Gives the front's address. The authority's certificate is `ca.pem` in the folder."""
    for options in (_AUTHORITY, _SERVER):
        subprocess.run(f"{_NEW} {options}".split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")

    class Relay(BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as front,
                socket.create_connection(("127.0.0.1", urlsplit(url).port)) as back,
            ):
                while True:
                    ready = select.select([front, back], [], [])[0][0]
                    if not (data := ready.recv(65_536)):
                        return
                    (back if ready is front else front).sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
