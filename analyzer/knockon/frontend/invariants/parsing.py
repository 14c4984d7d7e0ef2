"""Reads invariants and goals, and reports a mistake in one at its line and column."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lark import ParseTree, Token, UnexpectedInput, UnexpectedToken

from knockon.errors import InputError
from knockon.frontend.invariants.lowering import Lowering, operator_hint, unquote
from knockon.frontend.invariants.types import Mistake, Typing
from knockon.frontend.parsers import parser_for
from knockon.ir.formulas import Formula, Invariant
from knockon.ir.schema import Schema
from knockon.ir.source import Span
from knockon.runtime.files import read_text
from knockon.runtime.stack import further_frames

# Fixed, so that what counts as too deep does not depend on what the process ran before.
_FRAMES = 1000
# Spellings from other languages, and what this one writes. Longer ones come first.
_FOREIGN = {
    "===": "==",
    "!==": "!=",
    "<>": "!=",
    "&&": "and",
    "||": "or",
    "=>": "implies",
    "=": "==",
    "!": "not",
    "//": "#",
}
# What the parser may be waiting for, the most telling first.
_AWAITED = {
    "NUMBER": "a value",
    "STRING": "a name in quotes",
    "NAME": "a name",
    "COLON": "`:`",
    "RPAR": "`)`",
    "RSQB": "`]`",
    "LSQB": "a list, such as [1, 2]",
    "_FOR": "`for`, as in sum(a.cost for a in alm_asset)",
    "COMPARATOR": "an operator",
    "_IN": "`in`",
    "WITH": "`with`",
    "CONTAIN": "`contain`, `start with` or `end with`",
    "NEGATED": "`not`",
    "_INVARIANT": '`invariant "its name":`',
}


@dataclass(frozen=True)
class _Source:
    text: str
    path: str

    def span(self, position: int) -> Span:
        row = self.text.count("\n", 0, position)
        return Span(self.path, row + 1, self.text.split("\n")[row].strip())

    def error(self, message: str, start: int, end: int) -> InputError:
        column = start - self.text.rfind("\n", 0, start) - 1
        line = self.text[start - column :].partition("\n")[0].replace("\t", " ").rstrip()
        marks = "^" * max(1, min(end - start, len(line) - column))
        place = f"{self.path}:{self.span(start).line}:{column + 1}".lstrip(":")
        return InputError(f"{place}: {message}\n    {line}\n    {' ' * column}{marks}")

    @contextmanager
    def locating_mistakes(self) -> Iterator[None]:
        try:
            with further_frames(_FRAMES):
                yield
        except Mistake as mistake:
            raise self.error(mistake.message, mistake.start, mistake.end) from None
        except RecursionError:
            raise InputError(f"{self.path}: an expression is nested too deeply. Split it up.") from None

    def parse(self, start: str) -> ParseTree:
        try:
            return parser_for("invariant", "file", "goal", keeps_positions=True).parse(self.text, start)
        except UnexpectedInput as problem:
            raise self._syntax_error(problem) from None

    def _syntax_error(self, problem: UnexpectedInput) -> InputError:
        token = problem.token if isinstance(problem, UnexpectedToken) else None
        at_end = token is not None and token.type == "$END"
        start = (token.end_pos if token is not None and at_end else problem.pos_in_stream) or 0
        rest = self.text[start:]
        # The first half of `//` is a division, so the parser stops at the second.
        start -= self.text[start - 1 : start + 1] == "//"
        for foreign, ours in _FOREIGN.items():
            if not at_end and self.text.startswith(foreign, start):
                return self.error(f"write `{ours}` in place of `{foreign}`.", start, start + len(foreign))
        if token is None and rest.startswith(('"', "'", "“")):
            return self.error("this quote is not closed on its line.", start, len(self.text))
        acceptable = problem.interactive_parser.accepts()  # type: ignore[no-untyped-call]
        awaited = next((words for name, words in _AWAITED.items() if name in acceptable), "`(`")
        if at_end:
            return self.error(f"the text ends where {awaited} should follow.", start, start)
        found = str(token or rest[0])
        method = re.search(r"\.(\w+)$", self.text[:start]) if found == "(" else None
        hint = operator_hint(method[1] if method else found, negated=self.text[:start].lower().split()[-1:] == ["not"])
        return self.error(f"expected {awaited}, but found `{found}`.{hint}", start, start + len(found))


def read_invariants(paths: Sequence[Path | str], schema: Schema) -> list[Invariant]:
    """The invariants of these files, in order. A file that is named twice is read once."""
    distinct = {Path(path).resolve(): Path(path) for path in paths}
    return _invariants([_Source(read_text(path), str(path)) for path in distinct.values()], schema)


def parse_invariants(text: str, schema: Schema, path: str = "") -> list[Invariant]:
    return _invariants([_Source(text, path)], schema)


def fitting_invariants(texts: Mapping[str, str], schema: Schema) -> list[Invariant]:
    """Those that can be stated of this schema, from the text of each file by its name. The rest are left out."""
    trees: list[tuple[_Source, ParseTree]] = []
    for path, text in texts.items():
        with suppress(InputError):
            trees.append((source := _Source(text, path), source.parse("file")))
    typing = Typing(schema)
    _lower(trees, typing, InputError)
    return _lower(trees, typing, InputError)


def parse_goal(text: str, schema: Schema) -> Formula:
    source, typing = _Source(text, "goal"), Typing(schema)
    goal = source.parse("goal").children[0]
    with source.locating_mistakes():
        # As for invariants, the first pass only settles the types of undeclared fields.
        Lowering(typing).condition(goal)
        return Lowering(typing).condition(goal)


def _invariants(sources: Sequence[_Source], schema: Schema) -> list[Invariant]:
    trees = [(source, source.parse("file")) for source in sources]
    for source, tree in trees:
        if not any(tree.find_data("invariant")):
            raise source.error('there is no invariant here. One starts with `invariant "its name":`.', 0, 0)
    typing = Typing(schema)
    # The first pass gives each undeclared field a type from its uses; the second uses that type everywhere.
    _lower(trees, typing)
    return _lower(trees, typing)


def _lower(
    trees: Sequence[tuple[_Source, ParseTree]], typing: Typing, *passed_over: type[Exception]
) -> list[Invariant]:
    by_name: dict[str, Invariant] = {}
    for source, tree in trees:
        definitions = list(tree.find_data("definition"))
        for declaration in tree.find_data("invariant"):
            quoted, body = declaration.children
            assert isinstance(quoted, Token)
            name = unquote(quoted).strip()
            with suppress(*passed_over), source.locating_mistakes():
                if not name:
                    raise Mistake("give this invariant a name: results refer to it by name.", quoted)
                if first := by_name.get(name):
                    place = f"line {first.span.line} of {first.span.path or 'this text'}"
                    raise Mistake(f"the invariant on {place} has this name too. Rename one.", quoted)
                span = source.span(declaration.meta.start_pos)
                by_name[name] = Lowering(typing, definitions).invariant(name, body, span)
    return list(by_name.values())
