"""An OpenAI-compatible server on loopback, with a function in place of a language model."""

import json
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self

MODEL = "stand-in"


@dataclass(frozen=True)
class Asked:
    path: str
    headers: Mapping[str, str]
    body: dict[str, Any]
    time: float = field(default_factory=time.monotonic)

    @property
    def data(self) -> dict[str, Any]:
        """Of the prompt. It is empty in the greeting that tests a connection."""
        return dict(json.loads(self.body["messages"][-1]["content"])) if self.body else {}


class Response(NamedTuple):
    status: int
    body: object
    headers: Mapping[str, str] = {}


def said(content: str | None, finish_reason: str = "stop", **more: str) -> Response:
    message = {"role": "assistant", "content": content, **more}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Response(200, {"object": "chat.completion", "model": MODEL, "choices": [choice]})


def refusal(status: int, message: str, **headers: str) -> Response:
    return Response(status, {"error": {"message": message}}, headers)


class ChatServer(ThreadingHTTPServer):
    """`reply` gives a Response, or the JSON that the model says."""

    def __init__(self, reply: Callable[[Asked], object], key: str = "") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.key, self.models = reply, key, [MODEL, "another"]
        self.asked: list[Asked] = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def respond(self, asked: Asked) -> Response:
        self.asked.append(asked)
        if self.key and (given := asked.headers.get("authorization")) != f"Bearer {self.key}":
            return refusal(401, f"Incorrect key: {given}")
        if asked.path == "/v1/models":
            return Response(200, {"data": [{"id": name} for name in self.models]})
        if asked.path != "/v1/chat/completions" or asked.body["model"] not in self.models:
            return refusal(404, "not found")
        found = self.reply(asked)
        return found if isinstance(found, Response) else said(json.dumps(found))


class _Handler(BaseHTTPRequestHandler):
    server: ChatServer

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(Asked(self.path, headers, body))
        content = json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", **response.headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass
