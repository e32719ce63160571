"""The part of an exported script that finds a tab which a page opened."""

from collections.abc import Callable
from typing import Any

tool: Callable[..., dict[str, Any]] = globals()["tool"]  # The harness puts it in scope.


# The script's part begins here.
def find_tab(*urls: str) -> str:
    """Wait for a tab at one of these addresses that the script has not named yet."""
    import re
    import time

    named = [value for name, value in globals().items() if name.startswith("tab_")]
    for _ in range(100):
        tabs = tool("chrome_list_targets")["targets"]
        lane = next((tab.get("lane") for tab in tabs if tab["isDefault"]), None)
        for tab in tabs:
            ours = tab.get("lane") in (lane, None) and tab["id"] not in named
            if ours and re.split("[?#]", tab["url"])[0] in urls:
                return str(tab["id"])
        time.sleep(0.1)
    raise SystemExit(f"no tab opened at {urls}")
