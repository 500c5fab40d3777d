"""The macros in cards and lorebooks, other than the names that each prompt fills in."""

import re

from ...text.text import printable

# One macro may stand inside another.
_MACRO = re.compile(r"\{\{((?:[^{}]++|\{\{[^{}]*+\}\}|\{(?!\{)|\}(?!\}))*+)\}\}")
_HIDDEN = re.compile(r"//|(?:comment|hidden_key) ?:|(?:trim|noop|original)$", re.IGNORECASE)
_CHOICE = re.compile(r"(?:random|pick) ?(?:::(.*?)(?:::|$)|:(.*?)(?:(?<!\\),|$))", re.I | re.DOTALL)
_NAMES = ("char", "user")


def resolved(text: str, unknown: set[str]) -> str:
    """Without comments, and with the first of each choice. The rest are added to `unknown`."""

    def resolve(macro: re.Match[str]) -> str:
        inside = macro[1].strip()
        if _HIDDEN.match(inside):
            return ""
        if choice := _CHOICE.match(inside):
            return resolved((choice[1] or choice[2] or "").replace("\\,", ","), unknown)
        if inside.lower() not in _NAMES:
            unknown.add(re.split(r"[\s:]", inside)[0][:30])
        return macro[0]

    return _MACRO.sub(resolve, "\n".join(printable(text).splitlines())).strip()


def remarks_on(unknown: set[str]) -> list[str]:
    listed = ", ".join("{{" + name + "}}" for name in sorted(unknown)[:20])
    return [f"Macros that Timmy does not fill in, left as typed: {listed}."] if unknown else []
