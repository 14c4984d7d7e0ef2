"""Script expressions on a world's records, and assignments of them."""

from tests.support.worlds.dice import DATES, DECIMALS, INTEGERS, NUMBERS, TEXTS, VALUES, VARIABLE, WORDS

BY_FORMAT = "getDate().getByFormat('EEE d MMM yy')"
OTHER_FORMATS = ("12/31/2024 23:59:59", "15-01-2025 12.00", "01.03.2025")


class Expressions:
    def __init__(self, dice, has_previous):
        self.dice, self.pick, self.has_previous = dice, dice.choice, has_previous

    def plain_text(self, record):
        field = self.pick(TEXTS)
        return self.pick(
            [f"String({record}.{field})", f"{record}.{field}.toString()", f"({record}.getValue('{field}') || '')"]
        )

    def worked_text(self, record):
        text, word = self.plain_text(record), self.pick(WORDS)
        return self.pick(
            [
                f"{text}.toUpperCase()",
                f"{text}.trim()",
                f"{text}.substring({self.pick(['1', '0, 2'])})",
                f"{text}.slice(-2)",
                f"{text}.charAt(0)",
                f"{text}.replace({self.pick([repr('e'), '/[aeo]/g'])}, '_')",
                f"{text}.split(',')[0]",
                f"{text}.concat('{word}')",
                f"[{text}, '{word}'].join(',')",
                f"`${{{text}}}:${{{record}.u_size}}`",
                f"'' + {record}.{self.pick(['u_cost', 'u_due', 'u_day'])}",
                f"Number({record}.u_cost).toFixed(1)",
                f"{record}.{self.pick(['u_due', 'u_day', 'u_spent', 'u_price'])}.getDisplayValue()",
                f"{self.moment(record)}.{self.pick(['getDisplayValue()', 'getLocalDate()', BY_FORMAT])} + ''",
                f"String({record}.{VARIABLE})",
            ]
        )

    def text_test(self, record):
        text, word = self.plain_text(record), self.pick(WORDS)
        return self.pick(
            [
                f"{text}.{self.pick(['startsWith', 'endsWith', 'includes'])}('{self.pick([word, 'n', ''])}')",
                f"{text}.length {self.pick(['>', '=='])} 3",
                f"{text}.trim().toLowerCase() == '{word}'",
                f"{text} < '{word}'",
                f"['{word}', 'new'].indexOf({text}) >= 0",
                f"/^[no]/.test({text})",
                f"gs.nil({text})",
            ]
        )

    def decimal(self, record):
        cost, amount = f"Number({record}.u_cost)", self.pick(DECIMALS)
        return self.pick(
            [
                amount,
                f"'{amount}0'" if "." in amount else f"'{amount}.00'",
                f"{cost} + {amount}",
                f"{cost} * {self.pick([amount, f'{record}.u_size'])}",
                f"{record}.u_size / {self.pick([2, 3, 4])}",
                f"(parseFloat({record}.getValue('u_cost')) || 0) - {amount}",
                f"Math.abs({cost})",
                f"{record}.u_link.u_cost",
                f"{record}.u_price",
            ]
        )

    def moment(self, record):
        """A GlideDateTime."""
        written = repr(self.pick(DATES + OTHER_FORMATS))
        return f"new GlideDateTime({self.pick(['', written, f'{record}.u_due', f'{record}.u_due'])})"

    def date_test(self, record):
        one, other = self.moment(record), self.moment(record)
        return self.pick(
            [
                f"{one}.{self.pick(['before', 'after', 'onOrAfter', 'equals'])}({other})",
                f"{one}.compareTo({other}) > 0",
                f"{one}.getNumericValue() - {other}.getNumericValue() > 86400000",
                f"{one}.getDayOfWeek{self.pick(['UTC', 'LocalTime'])}() > 5",
                f"{record}.u_spent.dateNumericValue() > 3600000",
                f"{record}.u_day {self.pick(['<', '==', '>='])} '{self.pick(VALUES['u_day'])}'",
                f"{record}.u_due > gs.{self.pick(['nowDateTime()', 'beginningOfToday()', 'daysAgo(3)'])}",
            ]
        )

    def text(self, record):
        if self.dice.chance(0.2):
            return self.worked_text(record)
        field, word = self.pick(TEXTS), self.pick(WORDS)
        return self.pick(
            [
                f"'{word}'",
                f"'{word}'",
                f"{record}.{field}",
                f"{record}.getValue('{field}')",
                f"{record}.u_link.{field}",
                f"{record}.{field} + '-{word}'",
                f"('' + {record}.{field}).toLowerCase()",
                f"({record}.{field} || '{word}')",
                f"'n' + {record}.{self.pick([*INTEGERS, 'u_flag'])}",
                f"previous.getValue('{field}')" if self.has_previous else "null",
            ]
        )

    def number(self, record):
        field, amount = self.pick(INTEGERS), self.pick(NUMBERS)
        return self.pick(
            [
                amount,
                f"'{amount}'",
                f"{record}.{field} + 1",
                f"{record}.{field} * 2 - {record}.u_score",
                f"Number({record}.getValue('{field}')) + {amount}",
                f"(parseInt({record}.{field}, 10) || 0) - 1",
                f"({record}.u_flag ? {amount} : {record}.u_link.{field})",
                f"Math.{self.pick(['floor', 'round', 'ceil'])}({record}.u_cost)",
                f"{record}.{field} % 3",
                f"{self.plain_text(record)}.length",
                f"Math.max({record}.{field}, {amount})",
            ]
        )

    def test(self, record, depth=0):
        if depth < 2 and self.dice.chance(0.25):
            return f"({self.test(record, depth + 1)} {self.pick(['&&', '||'])} {self.test(record, depth + 1)})"
        any_field = f"{record}.{self.pick([*VALUES, 'u_link'])}"
        return self.pick(
            [
                f"{record}.{self.pick(TEXTS)} {self.pick(['==', '!=', '==='])} {self.text(record)}",
                f"{record}.u_cost {self.pick(['==', '<', '>='])} {self.decimal(record)}",
                self.text_test(record),
                self.text_test(record),
                self.date_test(record),
                f"{record}.{self.pick(INTEGERS)} {self.pick(['==', '!=', '<', '>='])} {self.number(record)}",
                any_field,
                f"!{any_field}",
                f"{any_field}.nil()",
                f"{any_field}.changes()",
                f"{record}.u_stage.changesTo('{self.pick(WORDS)}')",
                f"{record}.u_flag == {self.pick(['true', 'false', repr('true')])}",
                f"{record}.getValue('u_flag') == '1'",
                f"{record}.u_tag.indexOf('e') {self.pick(['> -1', '== -1'])}",
                f"{record}.u_due < '{self.pick(DATES)}'",
                self.pick(["current.isNewRecord()", "current.operation() == 'update'", "current.isActionAborted()"]),
                self.pick(["gs.hasRole('itil')", "gs.isInteractive()", "gs.getProperty('no.such', 'x') == 'x'"]),
            ]
        )

    def write(self, record, source=None):
        source = source or record
        field, value = self.pick(
            [
                (self.pick(TEXTS), self.text(source)),
                (self.pick(TEXTS), self.text(source)),
                (self.pick(INTEGERS), self.number(source)),
                (self.pick(INTEGERS), self.number(source)),
                ("u_flag", self.pick(["true", "false", f"!{source}.u_flag"])),
                (self.pick([*TEXTS, *INTEGERS, "u_link"]), self.pick(["''", "null", "'NULL'"])),
                ("u_cost", self.decimal(source)),
                ("u_day", self.pick([f"{self.moment(source)}.getDate()", f"{source}.u_link.u_day"])),
                ("u_due", self.pick(["new GlideDateTime()", f"{source}.u_link.u_due", repr(OTHER_FORMATS[0])])),
                self.pick(
                    [
                        (
                            "u_spent",
                            self.pick(["'1 02:00:00'", "new GlideDuration(90000)", f"{source}.u_link.u_spent"]),
                        ),
                        ("u_price", self.pick(["'USD;12.50'", f"{source}.u_cost", f"{source}.u_size / 3"])),
                        (VARIABLE, repr(self.pick(WORDS))),
                    ]
                ),
            ]
        )
        return f"{record}.{field} = {value};" if self.dice.chance(0.7) else f"{record}.setValue('{field}', {value});"
