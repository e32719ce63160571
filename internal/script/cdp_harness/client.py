"""Requests to a lane's harness socket, one per connection."""

from __future__ import annotations

import json
import os
import socket
import sys
from typing import Any

Json = dict[str, Any]


class ToolError(RuntimeError):
    """A failure that the node reported, with its code and its next step."""

    def __init__(self, result: Json) -> None:
        super().__init__(result)
        self.result = result
        self.code: str = result.get("code", "")
        self.hint: str = result.get("hint", "")

    def __str__(self) -> str:
        message: str = self.result["error"]
        return f"{message} ({self.code}: {self.hint})" if self.hint else message


class ToolTimeoutError(ToolError, TimeoutError):
    """A ToolError with the code timeout."""


def endpoint(name: str | None = None) -> str:
    """Give the path of a daemon's socket, or on Windows of its port file."""
    suffix = "port" if sys.platform == "win32" else "sock"
    return os.path.join(os.environ["BH_RUNTIME_DIR"], f"bu-{name or os.environ['BU_NAME']}.{suffix}")


def _connect(name: str | None) -> tuple[socket.socket, Json]:
    if sys.platform == "win32":
        with open(endpoint(name), encoding="utf-8") as file:
            address = json.load(file)
        return socket.create_connection(("127.0.0.1", address["port"])), {"token": address["token"]}
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(None)  # The node bounds each request.
        connection.connect(endpoint(name))
    except OSError:
        connection.close()
        raise
    return connection, {}


def _encode(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def send(request: Json, name: str | None = None) -> Json:
    """Make one request, and raise if it fails."""
    connection, credentials = _connect(name)
    with connection, connection.makefile("rb") as replies:
        request = {**request, **credentials, "turn": os.environ.get("CDP_NODE_TURN")}
        connection.sendall(json.dumps(request, default=_encode).encode() + b"\n")
        line = replies.readline()
    reply: Json = json.loads(line) if line else {"error": "the node closed the connection", "code": "node_lost"}
    if "error" in reply:
        raise (ToolTimeoutError if reply.get("code") == "timeout" else ToolError)(reply)
    return reply


def call(function: str, /, **args: object) -> Json:
    """Run the node's side of a harness function."""
    return send({"meta": "function", "name": function, "args": args})
