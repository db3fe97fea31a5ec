"""A server on loopback that gives prepared answers, and keeps the requests."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

HANG_UP = None


def refusal(status, code):
    return status, {"error": {"code": code, "cause": "The cause.", "remedy": "The remedy."}}


@contextmanager
def canned_server(*answers):
    """An answer is `(status, body[, headers])` or `HANG_UP`. The last one repeats."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=sent))
            if (answer := answers[min(len(requests), len(answers)) - 1]) is HANG_UP:
                return
            status, body, headers = (*answer, {})[:3]
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        finally:
            server.shutdown()
