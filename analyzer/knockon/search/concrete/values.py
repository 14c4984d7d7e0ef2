"""Values worth trying in a field: the scripts' constants, their neighbours, and the shapes that scripts parse."""

import json
from collections.abc import Collection, Sequence
from fractions import Fraction
from random import Random
from typing import TypeVar

from knockon.ir.actions import DEFAULT_SESSION
from knockon.ir.schema import Column, FieldType
from knockon.search.concrete.constants import Constants, Vocabulary
from knockon.search.concrete.drafts import Draft
from knockon.servicenow.values import SECONDS_A_DAY, date_time_text, number_of, number_text, seconds_of, stored

Item = TypeVar("Item")

_HOUR = 3600
_NOW = seconds_of(DEFAULT_SESSION.now or "") or 0
_YEARS = 100 * 365 * SECONDS_A_DAY
# Where the number of digits changes, text and numbers sort apart.
_NUMBERS = tuple(map(Fraction, (0, 1, 1, 2, 2, 3, 4, 5, 7, 9, 10, 11, 20, 50, 99, 100, 1000, -1)))
_FRACTIONS = tuple(Fraction(hundredths, 100) for hundredths in (1, 10, 20, 25, 30, 40, 49, 50, 60, 70, 90, 99))
# Those that queries, lists and JSON give a meaning to.
_SEPARATORS = (",", ",", ", ", " ", "^", "-", ".", "@", "'", '"', "\n")
_PLAIN_TEXTS = ("a", "b", "x1", "Alpha", "0", "1", "9", "10")
# Month ends, a leap day, a weekend and the turn of a year.
_AWKWARD_DAYS = ("2025-01-31", "2025-02-28", "2024-02-29", "2025-01-17", "2025-01-18", "2025-01-19", "2024-12-31")


class Values:
    def __init__(self, chance: Random, vocabulary: Vocabulary) -> None:
        self._chance, self._vocabulary = chance, vocabulary

    def pick(self, *pools: Collection[Item]) -> Item:
        """From the first pool more often than from the second, and so on. The last is never empty."""
        filled = [pool for pool in pools if pool]
        pool = next((pool for pool in filled[:-1] if self._chance.random() < 0.55), filled[-1])
        return self._chance.choice(list(pool))

    def nearest(self, name: str) -> list[Constants]:
        vocabulary = self._vocabulary
        return [*(each[name] for each in (vocabulary.beside, vocabulary.around) if name in each), vocabulary.general]

    def for_column(self, column: Column, draft: Draft) -> str:
        """Of any type but a reference."""
        chance = self._chance
        if column.type is FieldType.BOOLEAN:
            return chance.choice("01")
        if chance.random() < 0.07:
            return ""
        if column.choices and chance.random() < 0.95:
            offered = [choice.value for choice in column.choices]
            return self.pick([text for text in self.nearest(column.name)[0].texts if text in offered], offered)
        if column.type.is_number:
            return stored(column.type, number_text(self.number(column, draft)))
        if column.type.is_date:
            return stored(column.type, self.moment(column.name, draft))
        return stored(column.type, self.text(column.name, self._held(draft, column.name)))

    def _held(self, draft: Draft, name: str = "") -> list[str]:
        """What the draft already holds, in one field or in any."""
        holders = [*(row.values for row in draft.rows), *(action.fields or {} for action in draft.actions)]
        return [value for each in holders for key, value in each.items() if value and name in ("", key)]

    def number(self, column: Column, draft: Draft) -> Fraction:
        chance, roll = self._chance, self._chance.random()
        held = [number for text in self._held(draft) if len(text) < 16 and (number := number_of(text)) is not None]
        if roll < 0.25 and held:
            number = chance.choice(held)
        elif roll < 0.33 and draft.rows:
            # What a roll-up would hold.
            rows = draft.rows_of(chance.choice(draft.rows).table)
            name = chance.choice(list(rows[0].values))
            total = Fraction(sum(number_of(row.values.get(name, "")[:15]) or 0 for row in rows))
            return chance.choice((total, Fraction(len(rows)), Fraction(len(rows) - 1)))
        else:
            number = (
                self.pick(*(each.numbers for each in self.nearest(column.name)), _NUMBERS)
                if roll < 0.75
                else chance.choice(_NUMBERS)
            )
        if column.type is FieldType.DECIMAL and chance.random() < 0.4:
            return chance.choice((number, number, Fraction())) + chance.choice((1, 1, -1)) * chance.choice(_FRACTIONS)
        if chance.random() < 0.45:
            return number
        other = self.pick(held, _NUMBERS)
        return number + chance.choice((1, 1, -1, -1, number, -(number // 2), other, -other))

    def moment(self, name: str, draft: Draft) -> str:
        chance, near = self._chance, self.nearest(name)
        known = [at for text in (*self._held(draft), *near[0].texts) if (at := seconds_of(text)) is not None]
        awkward = [(seconds_of(day) or 0) + hours * _HOUR for day in _AWKWARD_DAYS for hours in (0, 12, 23)]
        start = self.pick(known, [seconds_of(draft.session.now or "") or _NOW], awkward)
        amount = self.pick(*(each.numbers for each in near), _NUMBERS) + chance.choice((0, 0, 1, -1))
        unit = chance.choice((0, 1, _HOUR, SECONDS_A_DAY, SECONDS_A_DAY, SECONDS_A_DAY))
        seconds = start + int(amount * unit) * chance.choice((1, -1))
        return date_time_text(seconds if 0 < seconds < _NOW + _YEARS else start)

    def text(self, name: str, held: Sequence[str] = ()) -> str:
        chance, near = self._chance, self.nearest(name)

        def word() -> str:
            return self.pick(*(each.texts for each in near), _PLAIN_TEXTS)

        def piece() -> str:
            return word() if chance.random() < 0.6 else chance.choice(_PLAIN_TEXTS)

        roll, base = chance.random(), chance.choice(held) if held and chance.random() < 0.3 else word()
        if roll < 0.5:
            return base
        if roll < 0.7:
            separator = self.pick(*(each.separators for each in near), _SEPARATORS)
            pieces = [piece() for _ in range(chance.choice((1, 1, 2, 3, self.count(name))))]
            pieces.insert(chance.choice((0, len(pieces), len(pieces))), base)
            return separator.join(pieces)
        if roll < 0.8 and (keys := near[min(1, len(near) - 1)].keys):
            return json.dumps(self._structure(keys, name, depth=2))
        if roll < 0.85:
            return base.ljust(self.count(name, most=4_000), "x")
        return chance.choice(
            (
                base.upper(),
                base.lower(),
                base.title(),
                f" {base}",
                f"{base} ",
                base + piece(),
                piece() + base,
                base[:-1],
            )
        )

    def _structure(self, keys: Collection[str], name: str, depth: int) -> object:
        chance, near = self._chance, self.nearest(name)
        roll = chance.random() if depth else 1
        if roll < (0.8 if depth == 2 else 0.1):
            chosen = list(keys) if len(keys) < 9 and chance.random() < 0.5 else [self.pick(keys) for _ in range(2)]
            return {key: self._structure(keys, name, depth - 1) for key in chosen}
        if roll < (1 if depth == 2 else 0.2):
            return [self._structure(keys, name, depth - (roll < 0.9)) for _ in range(chance.randrange(4))]
        number = int(self.pick(*(each.numbers for each in near), _NUMBERS)) + chance.choice((0, 1))
        return chance.choice((*[self.pick(*(each.texts for each in near), _PLAIN_TEXTS)] * 3, number, True))

    def count(self, name: str = "", most: int = 120) -> int:
        """A bound that some script sets, or one past it."""
        bounds = [int(number) for number in self.nearest(name)[-1].numbers if 1 < number <= most]
        return self.pick(bounds, (2, 3, 4, 5, 10)) + self._chance.choice((0, 1, 1))
