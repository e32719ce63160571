"""The functions that scripts get on top of those of Browser Harness."""

from __future__ import annotations

from .client import Json, call, send


def tool(tool_name: str, /, **args: object) -> Json:
    """Call any tool of the node, in this script's lane and turn."""
    return send({"meta": "tool", "name": tool_name, "args": args})


def ax_list(limit: int = 100) -> list[Json]:
    """List the page's controls in order, with role, name and centre."""
    return list(call("ax_list", limit=limit)["elements"])


def ax_click(role: str | None = None, text: str | None = None, index: int = 0) -> Json:
    """Click the control with this role whose name has this text, and describe it."""
    return dict(call("ax_click", role=role, text=text, index=index)["element"])


def form_fields() -> list[Json]:
    """List the inputs, selects and text areas of all frames."""
    return list(call("form_fields")["fields"])


def fill_field(name_or_label: str, value: object) -> Json:
    """Set the field with this name, id, label or placeholder, and read it back."""
    given = value if isinstance(value, (bool, list)) else str(value)
    return dict(call("fill_field", field=name_or_label, value=given)["filled"])


def show_tab() -> Json:
    """Bring the current tab before the person, and describe it."""
    call("tab", action="show")
    tab = send({"meta": "current_tab"})
    return {**tab, "target_id": tab["targetId"]}


def wait_url_change(old_url: str | None = None, timeout: float = 120.0, poll: float = 1.5) -> str:
    """Wait until the URL is another, and give it. Raises TimeoutError, in time to be caught."""
    del poll  # The node hears of the change at once.
    return str(call("wait", until="urlChange", url=old_url, timeout=timeout)["url"])


def page_brief(max_text: int = 600) -> Json:
    """Give the URL, the title, the first controls and the start of the text."""
    return dict(call("page_brief", maxText=max_text)["brief"])
