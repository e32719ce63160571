"""The functions of Browser Harness, with its signatures and return shapes."""

from __future__ import annotations

import gzip
import json
import os
import time
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .client import Json, ToolError, ToolTimeoutError, call, send

INTERNAL = ("chrome://", "chrome-untrusted://", "devtools://", "chrome-extension://", "about:")
# Set for each script.
NAME = ""
SOCK = ""
AGENT_WORKSPACE = Path()

_NEW_TAB_PAGES = ("about:blank", "chrome://newtab", "chrome://new-tab-page", "edge://newtab")


def cdp(method: str, session_id: str | None = None, _response_timeout: float | None = None, **params: object) -> Json:
    """Send a DevTools command to the current tab, or to a session."""
    result: Json = send({"method": method, "params": params, "session_id": session_id, "timeout": _response_timeout})["result"]
    return result


def drain_events() -> list[Json]:
    """Take the last 500 DevTools events, oldest first."""
    return list(send({"meta": "drain_events"})["events"])


def goto_url(url: str) -> Json:
    """Navigate, without waiting for the load."""
    return _own(call("goto_url", url=url))


def page_info() -> Json:
    """Give the URL, the title, and the viewport's size, scroll offset and page size; or the open dialog."""
    return _own(call("page_info"))


def js(expression: str, target_id: str | None = None) -> Any:
    """Evaluate JavaScript and give its value. await and return work at the top level."""
    try:
        result = call("js", expression=expression, targetId=target_id)
    except ToolError as error:
        if error.code == "exception":
            error.hint = ""
            error.result["error"] = f"JavaScript evaluation failed: {error.result.get('exceptionDetails')}; expression: {expression[:160]}"
        elif error.code == "timeout":
            error.result["error"] = f"Runtime.evaluate timed out: {error.result['error']}"
        raise
    kind, value = result["type"], result.get("value")
    if kind == "bigint":
        return int(str(value).rstrip("n"))
    return float(value) if kind == "number" and isinstance(value, str) else value


def click_at_xy(x: float, y: float, button: str = "left", clicks: int = 1) -> None:
    """Click at a point of the viewport."""
    call("click", x=x, y=y, button=button, count=clicks)


def type_text(text: str) -> None:
    """Insert text at the focus."""
    if text:
        call("type_text", text=text)


def press_key(key: str, modifiers: int = 0) -> None:
    """Press a key. The bits of modifiers are 1 Alt, 2 Control, 4 Meta and 8 Shift."""
    held = [name for bit, name in enumerate(("Alt", "Control", "Meta", "Shift")) if modifiers >> bit & 1]
    call("input", action="press", key="+".join([*held, "Space" if key == " " else key]))


def fill_input(selector: str, text: str, clear_first: bool = True, timeout: float = 0.0) -> None:
    """Type into a field with real keys, and check that it holds the text."""
    if timeout > 0:
        wait_for_element(selector, timeout)
    if clear_first:
        call("input", action="press", key="Control+A", selector=selector)
        press_key("Backspace")
    if text:
        call("type", selector=selector, text=text)


def dispatch_key(selector: str, key: str = "Enter", event: str = "keypress") -> None:
    """Focus an element, if there is one, and fire a synthetic keyboard event at it."""
    call("dispatch_key", selector=selector, key=key, event=event)


def scroll(x: float, y: float, dy: float = -300, dx: float = 0) -> None:
    """Turn the wheel at a point. A positive dy scrolls down."""
    if dx or dy:
        call("input", action="scroll", x=x, y=y, dx=dx, dy=dy)


def upload_file(selector: str, path: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]) -> None:
    """Give a file input one file, or several."""
    paths = [path] if isinstance(path, (str, os.PathLike)) else path
    call("upload_file", selector=selector, files=[os.path.abspath(each) for each in paths])


def capture_screenshot(path: str | os.PathLike[str] | None = None, full: bool = False, max_dim: int | None = None) -> str:
    """Write a PNG of the viewport or the whole page, and give its path."""
    saved: str = call("capture_screenshot", path=path and os.path.abspath(path), full=full, maxDim=max_dim)["path"]
    return os.fspath(path) if path else saved


def _own(result: Json) -> Json:
    """Leave out what every result of the node has, and no function of the harness returns."""
    result.pop("targetId", None)
    return result


def _tab(info: Json) -> Json:
    return {"targetId": info["targetId"], "target_id": info["targetId"], "title": info["title"], "url": info["url"]}


def _target_id(target: str | Mapping[str, Any]) -> str:
    return target if isinstance(target, str) else str(target.get("targetId") or target["target_id"])


def list_tabs(include_chrome: bool = True) -> list[Json]:
    """List the browser's tabs, those of other lanes too."""
    pages = [info for info in cdp("Target.getTargets")["targetInfos"] if info["type"] == "page"]
    return [_tab(info) for info in pages if include_chrome or not info["url"].startswith(INTERNAL)]


def current_tab() -> Json:
    """Describe the lane's current tab."""
    return _tab(send({"meta": "current_tab"}))


def switch_tab(target: str | Mapping[str, Any], activate: bool = False) -> str:
    """Make a tab the current one, and give its session's id."""
    session: str = send({"meta": "set_session", "target_id": _target_id(target)})["session_id"]
    if activate:
        activate_tab(target)
    return session


def activate_tab(target: str | Mapping[str, Any]) -> str:
    """Bring a tab to the front, and give its id."""
    cdp("Target.activateTarget", targetId=_target_id(target))
    return _target_id(target)


def _current_or_none() -> Json | None:
    try:
        return current_tab()
    except ToolError as error:
        if error.code != "tab_closed":
            raise
        return None


def new_tab(url: str = "about:blank") -> str:
    """Open a URL in a new current tab, or in the current one if that is blank. Give the tab's id."""
    blank = url == "about:blank"
    current = None if blank else _current_or_none()
    tab = current if current and current["url"].startswith(_NEW_TAB_PAGES) else call("tab", action="new")
    if not blank:
        goto_url(url)
    return _target_id(tab)


def close_tab(target: str | Mapping[str, Any] | None = None) -> None:
    """Close a tab, by default the current one. The next page command then gets a blank one."""
    cdp("Target.closeTarget", targetId=_target_id(target or current_tab()))


def ensure_real_tab() -> Json | None:
    """Give the current tab if it shows a site, else switch to one of this lane's that does."""
    current = _current_or_none()
    if current and not current["url"].startswith(INTERNAL):
        return current
    own = call("own_tabs")["tabs"]
    for tab in list_tabs(include_chrome=False):
        if tab["targetId"] in own:
            switch_tab(tab)
            return tab
    return None


def iframe_target(url_substr: str) -> str | None:
    """Give the id of the current tab's first cross-site frame whose URL has the text."""
    frame: str | None = call("iframe_target", text=url_substr).get("frame")
    return frame


def wait(seconds: float = 1.0) -> None:
    """Sleep."""
    time.sleep(seconds)


def _waited(timeout: float, **condition: object) -> bool:
    try:
        call("wait", timeout=timeout, **condition)
    except ToolTimeoutError:
        return False
    return True


def wait_for_load(timeout: float = 15.0) -> bool:
    """Wait until the page has loaded."""
    return _waited(timeout, until="load")


def wait_for_element(selector: str, timeout: float = 10.0, visible: bool = False) -> bool:
    """Wait until an element exists in some frame, or shows."""
    return _waited(timeout, until="element", selector=selector, visible=visible)


def wait_for_network_idle(timeout: float = 10.0, idle_ms: float = 500) -> bool:
    """Wait until every request has its answer, and none has started or ended for idle_ms."""
    return _waited(timeout, until="networkIdle", idleMs=idle_ms)


def http_get(url: str, headers: Mapping[str, str] | None = None, timeout: float = 20.0) -> str:
    """Fetch a URL from Python, without the browser's cookies."""
    request = urllib.request.Request(url, headers={"User-Agent": "Mozilla/5.0", "Accept-Encoding": "gzip", **(headers or {})})
    with urllib.request.urlopen(request, timeout=timeout) as response:
        body: bytes = response.read()
        if response.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        return body.decode(response.headers.get_content_charset("utf-8"))


def start_recording(name: str | None = None, title: str | None = None) -> str:
    """Save a picture and a line of events.jsonl for each action from now on. Give the folder."""
    folder = AGENT_WORKSPACE / "recordings" / (name or time.strftime(f"{NAME}-%Y%m%d-%H%M%S"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "meta.json").write_text(json.dumps({"name": folder.name, "title": title}), encoding="utf-8")
    return str(send({"meta": "recording", "dir": folder})["dir"])


def stop_recording() -> str | None:
    """End the recording, and give its folder."""
    folder = recording_dir()
    send({"meta": "recording", "dir": ""})
    return folder


def recording_dir() -> str | None:
    """Give the folder of the recording under way."""
    return send({"meta": "recording"})["dir"] or None


def daemon_browser_kind(name: str | None = None) -> str | None:
    """Give "cdp" if the daemon answers."""
    try:
        return str(send({"meta": "ping"}, name)["browser_kind"])
    except OSError:
        return None


def daemon_alive(name: str | None = None) -> bool:
    """Say whether the daemon answers."""
    return daemon_browser_kind(name) is not None


def ensure_daemon(wait: float = 60.0, name: str | None = None, env: Mapping[str, str] | None = None) -> None:
    """Check that the daemon answers. A lane is its own daemon, so there is nothing to start."""
    del wait, env
    if not daemon_alive(name):
        raise RuntimeError(f"there is no daemon {name!r}; run a script in another lane to have another")


def restart_daemon(name: str | None = None) -> None:
    """Drop the daemon's events and the sessions that scripts attached. Its tabs stay."""
    if daemon_alive(name):
        send({"meta": "shutdown"}, name)
