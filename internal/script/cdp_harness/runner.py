"""Runs one script, with the harness's functions in its scope."""

from __future__ import annotations

import base64
import contextlib
import io
import json
import linecache
import math
import os
import sys
import time
import traceback
import types
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from . import client, envfile, extras, helpers

SCRIPT = "<script>"
_PACKAGE = os.path.dirname(__file__)


def _functions(module: types.ModuleType) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if not name.startswith("_") and getattr(value, "__module__", "") == module.__name__}


_ADDED = {**_functions(extras), "ToolError": client.ToolError}
_SCOPE = {
    **{module.__name__: module for module in (json, os, sys, time, math, base64, urllib)},
    **{"urlparse": urllib.parse.urlparse, "Path": Path, "StringIO": io.StringIO, "INTERNAL": helpers.INTERNAL},
    **_functions(helpers),
    **_ADDED,
}


def _read_exactly(size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        chunk = os.read(0, size - len(data))
        if not chunk:
            raise SystemExit("the node went away")
        data += chunk
    return bytes(data)


def read_job() -> client.Json:
    """Take the job from the start of stdin, and leave the rest to it."""
    job: client.Json = json.loads(_read_exactly(int.from_bytes(_read_exactly(4), "big")))
    return job


def _fail() -> NoReturn:
    """Print the exception being handled, without the harness's own frames."""
    kind, error, trace = sys.exc_info()
    assert kind and error
    report = traceback.TracebackException(kind, error, trace)
    link: traceback.TracebackException | None = report
    while link:
        link.stack[:] = [frame for frame in link.stack if os.path.dirname(frame.filename) != _PACKAGE]
        link = link.__cause__ or link.__context__
    sys.stderr.write("".join(report.format()))
    raise SystemExit(1)


def _execute(code: str, scope: dict[str, Any]) -> None:
    linecache.cache[SCRIPT] = (len(code), None, io.StringIO(code, newline=None).readlines(), SCRIPT)
    exec(compile(code, SCRIPT, "exec", dont_inherit=True), scope)


@contextlib.contextmanager
def _loading(path: Path) -> Iterator[None]:
    """Name the file, which an error about its encoding does not."""
    try:
        yield
    except Exception:
        print(f"cannot load {path}", file=sys.stderr)
        raise


def _load_env(path: Path) -> None:
    if path.is_file():
        with _loading(path):
            for name, value in envfile.parse(path.read_text(encoding="utf-8-sig")):
                os.environ.setdefault(name, value)


def _load_agent_helpers(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    module = sys.modules["agent_helpers"] = types.ModuleType("agent_helpers")
    module.__file__ = str(path)
    with _loading(path):
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return {name: value for name, value in vars(module).items() if not name.startswith("_")}


def _prepare_scope() -> dict[str, Any]:
    workspace = Path(os.environ["BH_AGENT_WORKSPACE"])
    own = {"NAME": os.environ["BU_NAME"], "SOCK": client.endpoint(), "AGENT_WORKSPACE": workspace}
    vars(helpers).update(own)
    sys.path.append(os.getcwd())
    _load_env(workspace / ".env")
    replaced = _load_agent_helpers(workspace / "agent_helpers.py")
    vars(helpers).update({name: value for name, value in replaced.items() if name in _SCOPE})
    return {**_SCOPE, **own, **replaced}


def install() -> None:
    """Stand in for Browser Harness, from which scripts and agent_helpers.py import."""
    package = sys.modules["browser_harness"] = types.ModuleType("browser_harness")
    vars(package).update(helpers=helpers, admin=helpers, __path__=[])
    sys.modules.update({"browser_harness.helpers": helpers, "browser_harness.admin": helpers})
    vars(helpers).update(_ADDED)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A page's text may hold half a surrogate pair.


def run(code: str) -> None:
    """Run a script as the main module of this process."""
    sys.argv = [SCRIPT]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        vars(main).update(_prepare_scope())
        _execute(code, vars(main))
    except Exception:
        _fail()


def run_inside(scope: dict[str, Any], code: str) -> None:
    """Run a script in the scope of an external harness, adding what that lacks."""
    try:
        for name, value in _ADDED.items():
            scope.setdefault(name, value)
        _execute(code, scope)
    except Exception:
        _fail()
