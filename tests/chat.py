"""A chat and a mail server on loopback, for Apprise to send news to."""

import email.policy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, TCPServer


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        said = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "hangs" in self.path:
            self.server.hung.append(said)
            self.server.over.wait()
            return
        if "broken" not in self.path:
            self.server.heard.append(said.get("message") or said["text"])  # or Mattermost's
        self.send_response(500 if "broken" in self.path else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def chat_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.heard, server.hung, server.over = [], [], threading.Event()
        server.url = url = f"json://127.0.0.1:{server.server_port}/hush-"
        server.toml = lambda *ends: f"news.urls = {json.dumps([url + end for end in ends])}\n"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


class Mail(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.letters.append(
                    email.message_from_bytes(data, policy=email.policy.default)
                )
            self.wfile.write(b"250 ok\r\n")


@contextmanager
def mail_server():
    with TCPServer(("127.0.0.1", 0), Mail) as server:
        server.letters, port = [], server.server_address[1]
        server.url = f"mailto://127.0.0.1:{port}?from=arena@example.org&to=class@example.org"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
