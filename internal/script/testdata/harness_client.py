#!/usr/bin/env python3
"""A stand-in for an installed Browser Harness, written from its wire protocol.

With --url and --goal it stands in for jev instead, which drives a tab of its own.
"""

import argparse
import json
import os
import socket
import sys
from typing import Any

SOCKET = os.path.join(os.environ.get("BH_RUNTIME_DIR", ""), f"bu-{os.environ.get('BU_NAME')}.sock")


def exchange(line: bytes) -> Any:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(SOCKET)
        connection.sendall(line + b"\n")
        data = b""
        while not data.endswith(b"\n") and (chunk := connection.recv(65536)):
            data += chunk
    return json.loads(data or b"{}")


def send(**request: Any) -> Any:
    reply = exchange(json.dumps(request).encode())
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply


def cdp(method: str, session_id: Any = None, **params: Any) -> Any:
    return send(method=method, params=params, session_id=session_id).get("result", {})


def js(expression: str, session_id: Any = None) -> Any:
    return cdp("Runtime.evaluate", session_id, expression=expression, returnByValue=True, awaitPromise=True)["result"].get("value")


def open_tab() -> tuple[str, str]:
    target = cdp("Target.createTarget", url="about:blank", background=True)["targetId"]
    return target, cdp("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]


def autopilot(url: str, goal: str) -> None:
    target, session = open_tab()
    cdp("Page.navigate", session, url=url)
    js("new Promise(done => document.readyState == 'complete' ? done() : addEventListener('load', () => done()))", session)
    print(f"{12:5} ms  0 actions  ready")
    if goal == "crash":
        raise RuntimeError("the model refused the key " + os.environ["TYPESAFE_API_KEY"])
    if goal == "sign in":
        for kind in ("mousePressed", "mouseReleased"):
            cdp("Input.dispatchMouseEvent", session, type=kind, x=20, y=20, button="left", clickCount=1)
    print("key lengths", len(os.environ["TYPESAFE_API_KEY"]), len(os.environ.get("TEXT_MODEL_API_KEY", "")), file=sys.stderr)
    print(f"{340:5} ms  3 actions  {'done' if goal == 'sign in' else 'blocked'}")
    print(js("location.href", session))
    cdp("Target.closeTarget", targetId=target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--version", action="version", version="0.0.1-stand-in")
    parser.add_argument("--url")
    parser.add_argument("--goal")
    args = parser.parse_args()
    assert send(meta="ping") == {"pong": True, "browser_kind": "cdp"}
    assert "targetInfos" in cdp("Target.getTargets")
    if args.url:
        autopilot(args.url, args.goal)
    else:
        exec(sys.stdin.read(), globals())
