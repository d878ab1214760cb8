"""A chat service on loopback, for Apprise's json:// to send news to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        said = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "hangs" in self.path:
            self.server.hung.append(said)
            self.server.over.wait()
            return
        if "broken" not in self.path:
            self.server.heard.append(said["message"])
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
