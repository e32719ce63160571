"""Reads a .env file. Values are literal, so that $ and \\ in a password or a path stay as they are."""

from __future__ import annotations

import re

_ENTRY = re.compile(
    r"""
    [ \t]* (?:
        (?:export[ \t]+)? (?P<name>[^\s#=]+) [ \t]*=[ \t]* (?:
            (?P<quote>["']) (?:
                (?P<line>.*?) (?P=quote)                                     # Quoted, on one line.
                | (?P<lines>(?:\\(?P=quote) | (?!(?P=quote))[\s\S])*) (?P=quote)  # Quoted, over several.
            )
            | (?!"[^"\n]*$ | '[^'\n]*$ | [ \t]) (?P<bare>.*?)                # Anything but a quote that never closes.
        )
    )?
    [ \t]* (?:(?<!\S)\#.*)? (?:\n|\Z)                                        # A comment starts after a space.
    """,
    re.VERBOSE | re.MULTILINE,
)


def parse(text: str) -> list[tuple[str, str]]:
    """Give each name with its value. An error names the line, and does not quote it, since it may hold a secret."""
    entries = []
    at = 0
    while at < len(text):
        entry = _ENTRY.match(text, at)
        if not entry:
            number = text.count("\n", 0, at) + 1
            raise ValueError(f"line {number} is not NAME=value, or has a quote that does not close")
        if entry["name"]:
            entries.append((entry["name"], entry["line"] or entry["lines"] or entry["bare"] or ""))
        at = entry.end()
    return entries
