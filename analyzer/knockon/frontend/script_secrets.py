"""Finds the credentials that are typed into a script.

It reads the text and not the syntax tree, since reports also quote comments, and lines that do not parse.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from knockon.servicenow.secret_names import holds_secret, may_be_secret

# A text is looked at closely only around these.
_NAME_HINTS = ("pass", "pw", "secret", "key", "token", "cred", "auth", "pin")
_SHAPE_HINTS = ("bearer ", "basic ", "://", "base64encode(", "ghp_", "xox", "akia", "eyj", "sk-", "sk_")
_LITERAL = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|`[^`]*+`)"""
_NAME = r"[A-Za-z_$][\w$.]*+"
_CALL = rf"\((?:{_LITERAL}|[^()'\"\n])*+\)"
_OPERAND = re.compile(rf"(?P<literal>{_LITERAL})|(?P<name>{_NAME})(?P<call>(?:{_CALL}[\w.]*+)*+)")
_OPERATOR = re.compile(r"\s*(?:\+|\|\||\?\?)\s*")
# What leads from the end of a name to its value: `x = `, `"x": `, `['x'] == `, `('x', ` and `('x') || `.
_TO_VALUE = re.compile(r"""(?:['"][\])]?)?\s*(?:[=!]==?|=(?!>)|:|\|\|)\s*|['"]\s*(?P<comma>,)\s*|(?P<call>\()\s*""")
_TO_PASSWORD = re.compile(rf"setBasicAuth\s*\((?:{_LITERAL}|{_CALL}|[^,()'\"])*+,\s*")
# The same inside a literal: a query string, an encoded query, JSON or XML.
_INSIDE = re.compile(r"""(?:=|>|\\"\s*:\s*\\")([^\s&^<>'"`\\;,(){}$][^\s&^<>'"`\\]*)""")
_SHAPES = re.compile(
    r"""\b(?:Bearer|Basic)\ +((?=[\w.~+/=-]*(?:[\d=]|[a-z][A-Z])|[\w.~+/=-]{16})[\w.~+/=-]{8,})
    | ://[^\s/:@'"]+:([^\s/@'"]+)@
    | ://hooks\.slack\.com/services/([\w/]+)
    | base64Encode\(\s*['"][^:'"\n]*:([^'"\n]+)
    | \b(ghp_\w{20,} | xox[a-z]-[\w-]{10,} | AKIA[A-Z0-9]{16} | sk[-_](?=[\w-]*\d)[\w-]{20,}
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)""",
    re.VERBOSE,
)
_SCHEME = re.compile(r"(?:Bearer|Basic|Token)\b\s*", re.IGNORECASE)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----(.{0,20000}?)-----END", re.DOTALL)
_LONGEST_NAME = 80
_NAME_PART = re.compile(r"[\w$.-]*")
_NAME_AFTER = re.compile(r"[\w$-]{0,80}")
_LEAD = 12


class Found(NamedTuple):
    # As the script spells it.
    text: str
    # What stands just before it.
    lead: str


def credentials_in(script: str, includes: Mapping[str, str]) -> Iterator[Found]:
    """`includes` has the text of each script include by its name, for a constant that is defined there."""
    lowered = script.lower()
    if len(lowered) != len(script):
        lowered = script.encode("ascii", "replace").decode().lower()
    for end in {_name_end(script, at) for hint in _NAME_HINTS for at in _places(lowered, hint)}:
        yield from _given_to_name(script, end, includes)
    for call in _TO_PASSWORD.finditer(script) if "setBasicAuth" in script else ():
        yield from _literals(script, call.end(), includes)
    for at in (at for hint in _SHAPE_HINTS for at in _places(lowered, hint)):
        if shape := _SHAPES.match(script, at):
            yield _found(script, *shape.span(shape.lastindex or 0))
    for key in _PRIVATE_KEY.finditer(script):
        yield from (Found(line, "") for line in re.findall(r"(?<!\\)[\w+/=]{16,}", key[1]))


def _places(text: str, part: str) -> Iterator[int]:
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + 1)


def _name_end(script: str, at: int) -> int:
    return rest.end() if (rest := _NAME_AFTER.match(script, at)) else at


def _given_to_name(script: str, end: int, includes: Mapping[str, str]) -> Iterator[Found]:
    link, inside = _TO_VALUE.match(script, end), _INSIDE.match(script, end)
    before = _NAME_PART.match(script[max(end - _LONGEST_NAME, 0) : end][::-1]) if link or inside else None
    if not before or not may_be_secret(name := before[0][::-1]):
        return
    opening = script[max(end - len(name) - 20, 0) : end - len(name)]
    if inside and re.search(r"""(?:\A|[?&^<'";])\Z""", opening) and holds_secret(name, inside[1]):
        yield _found(script, *inside.span(1))
    if not link or (link["comma"] and not re.search(r"""\(\s*['"]\Z""", opening)):
        return
    if not link["call"] or name.rpartition(".")[2].startswith(("set", "with")):
        yield from (each for each in _literals(script, link.end(), includes) if holds_secret(name, each.text))


def _literals(script: str, at: int, includes: Mapping[str, str], depth: int = 0) -> Iterator[Found]:
    """Those that make up the value which starts here, also by way of variables."""
    while operand := _OPERAND.match(script, at):
        if operand["literal"]:
            start, end = operand.start() + 1, operand.end() - 1
            scheme = _SCHEME.match(script, start, end)
            yield _found(script, scheme.end() if scheme else start, end)
        elif operand["name"].endswith("getProperty"):
            if default := re.match(rf"\(\s*(?:{_LITERAL}|{_NAME})\s*,\s*", operand["call"]):
                yield from _literals(script, operand.start("call") + default.end(), includes, depth + 1)
        elif depth < 3 and not operand["call"]:
            *owners, name = operand["name"].split(".")
            home = next((includes[owner] for owner in owners if owner in includes), script)
            for given in re.finditer(rf"{re.escape(name)}(?<![\w$].{{{len(name)}}})\s*[:=]\s*", home) if name else ():
                yield from _literals(home, given.end(), includes, depth + 1)
        if not (operator := _OPERATOR.match(script, operand.end())):
            return
        at = operator.end()


def _found(script: str, start: int, end: int) -> Found:
    return Found(script[start:end], script[max(start - _LEAD, 0) : start].rpartition("\n")[2].lstrip())
