"""The constants that rules and invariants hold, sorted by the field that they are likely to be meant for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from knockon.frontend.scripts.syntax import Source
from knockon.ir import formulas
from knockon.ir.formulas import Formula
from knockon.ir.program import Program
from knockon.ir.rules import Rule
from knockon.ir.source import Script
from knockon.readers.syntax_trees import source_of, unescape, whole_characters
from knockon.servicenow.values import number_of, number_text
from knockon.solver.logic.patterns import accepted_texts

_LONGEST = 80
# What parts the values in an encoded query, a list or a code such as SEC-1.
_BETWEEN_VALUES = re.compile(
    r"[\^=,<>!@;|:/ -]|(?:NOT ?)?(?:IN|LIKE|STARTSWITH|ENDSWITH|BETWEEN|CHANGESTO|CHANGESFROM)"
)
_SEPARATOR = re.compile(r"[^\w\s]{1,2} ?|\s")
_WORD = re.compile(r"\w+")


@dataclass
class Constants:
    """Each is a set that keeps its order."""

    texts: dict[str, None] = field(default_factory=dict)
    numbers: dict[Fraction, None] = field(default_factory=dict)
    separators: dict[str, None] = field(default_factory=dict)
    # Names of properties, which parsed JSON may have.
    keys: dict[str, None] = field(default_factory=dict)

    def add(self, literal: str) -> None:
        for text in (literal, *_BETWEEN_VALUES.split(literal)):
            if (number := number_of(text)) is not None:
                self.numbers[number] = None
            if _SEPARATOR.fullmatch(text):
                self.separators[text] = None
            elif text and len(text) <= _LONGEST:
                self.texts[text] = None

    def include(self, other: "Constants") -> None:
        for name, values in vars(other).items():
            getattr(self, name).update(values)


class Vocabulary:
    def __init__(self, program: Program) -> None:
        self._includes = {include.sys_id: include.script for include in program.includes}
        self.general = Constants()
        # By a field's name: what stands on the lines that name it, and what stands anywhere in those scripts.
        self.beside: dict[str, Constants] = {}
        self.around: dict[str, Constants] = {}

    def learn_rule(self, rule: Rule, fields: Iterable[str]) -> None:
        for term in (term for term in (*rule.filter.terms(), *rule.template) if term.path):
            for constants in (self.general, self.beside.setdefault(term.path[-1], Constants())):
                constants.add(term.value)
        scripts = (rule.condition, rule.script, *map(self._includes.get, sorted(rule.code.includes)))
        own = [_read(script.text) for script in scripts if script]
        for whole, _ in own:
            self.general.include(whole)
        for name in fields:
            for whole, by_word in own:
                self.around.setdefault(name, Constants()).include(whole)
                self.beside.setdefault(name, Constants()).include(by_word.get(name, _NONE))

    def learn_formulas(self, stated: Sequence[Formula]) -> None:
        for part in formulas.parts(*stated):
            if isinstance(part, formulas.Binary) and part.operator not in ("and", "or"):
                inner = list(formulas.parts(part))
                names = [each.column.name for each in inner if isinstance(each, formulas.Attribute)]
                values = (each.value for each in inner if isinstance(each, formulas.Constant))
                for value in (each for each in values if isinstance(each, Fraction | str)):
                    for constants in (self.general, *(self.beside.setdefault(name, Constants()) for name in names)):
                        constants.add(number_text(value) if isinstance(value, Fraction) else value)


_NONE = Constants()


@lru_cache(maxsize=512)
def _read(text: str) -> tuple[Constants, dict[str, Constants]]:
    """A script's constants: all of them, and by each word that shares a line with some."""
    whole, by_line, lines = Constants(), dict[int, Constants](), text.split("\n")
    for row, kind, literal in _literals(text):
        if kind == "key":
            whole.keys[literal] = None
        else:
            by_line.setdefault(row, Constants()).add(literal)
    by_word: dict[str, Constants] = {}
    for row, constants in by_line.items():
        whole.include(constants)
        for word in set(_WORD.findall(lines[row])):
            by_word.setdefault(word, Constants()).include(constants)
    return whole, by_word


def _literals(text: str) -> Iterator[tuple[int, str, str]]:
    pending = [Source(Script(text), "").root]
    while pending:
        node = pending.pop()
        row, parent = node.start_point[0], node.parent
        if node.type == "string":
            yield row, "text", whole_characters(unescape(source_of(node)[1:-1]))
        elif node.type in ("number", "string_fragment"):
            yield row, "text", source_of(node)
        elif node.type == "regex":
            yield from ((row, "text", example) for example in accepted_texts(source_of(node)))
        elif node.type == "property_identifier" and parent:
            if parent.type == "pair":
                yield row, "text", source_of(node)
            elif parent.parent and parent.parent.child_by_field_name("function") != parent:
                yield row, "key", source_of(node)
        else:
            pending += reversed(node.named_children)
