"""The statements of a world's scripts, with the script includes that they call."""

from tests.support import build
from tests.support.worlds.dice import INTEGERS, NUMBERS, WORDS
from tests.support.worlds.expressions import Expressions
from tests.support.worlds.queries import query

EVENTS = ("world.first", "world.second")


class Script:
    def __init__(self, dice, layout, has_previous):
        self.dice, self.pick, self.layout = dice, dice.choice, layout
        self.say = Expressions(dice, has_previous)
        self.includes = []

    def statement(self, table, reach, depth):
        kinds = ["write"] * 5 + ["count", "abort", "resave", "event", "helper", "date", "counted", "stale"]
        kinds += ["branch", "include"] * 2 * (depth < 2)
        kinds += (["loop"] * 3 + ["lookup", "lookup", "insert", "insert", "bulk"]) * bool(reach)
        other, name = self.pick(reach or self.layout.tables), self.dice.fresh("r")
        opened = f"var {name} = new GlideRecord('{other}');"
        silent = f"{name}.setWorkflow(false); " * self.dice.chance(0.15)
        match self.pick(kinds):
            case "write":
                return self.say.write("current")
            case "branch":
                then, otherwise = (self.statement(table, reach, depth + 1) for _ in range(2))
                ending = self.pick([f" else {{ {otherwise} }}", "", ""])
                return f"if ({self.say.test('current')}) {{ {then} {'return;' * self.dice.chance(0.2)} }}{ending}"
            case "abort":
                return f"if ({self.say.test('current')}) current.setAbortAction(true);"
            case "resave":
                write = self.say.write("current")
                return f"{write} {'current.setWorkflow(false); ' * self.dice.chance(0.3)}current.update();"
            case "event":
                return f"gs.eventQueue('{self.pick(EVENTS)}', current, {self.say.text('current')}, current.u_size);"
            case "include":
                return self.call_of_include(table, reach, depth)
            case "date":
                return self.moved_date(name)
            case "stale":
                return self.two_copies(name, other)
            case "counted":
                return self.counted(name)
            case "helper":
                body = f"if ({self.say.test('record')}) return {self.say.text('record')}; return '{self.pick(WORDS)}';"
                return f"var {name} = function (record) {{ {body} }}; current.u_tag = {name}(current);"
            case "count":
                return self.count(name, other, table)
            case "lookup":
                found = self.lookup(name, opened, other, table)
                return f"{found} {{ {self.say.write(name, self.pick([name, 'current']))} {silent}{name}.update(); }}"
            case "insert":
                link = f"{name}.u_link = current.sys_id; " * (self.layout.target[other] == table)
                start = self.pick(["", f"{name}.initialize(); ", f"{name}.newRecord(); "])
                quiet = (
                    f"{name}.setWorkflow(false); "
                    if self.layout.shape == "cyclic" and self.dice.chance(0.8)
                    else silent
                )
                return f"{opened} {start}{self.say.write(name, 'current')} {link}{quiet}{name}.insert();"
            case "bulk":
                ending = self.pick(
                    [
                        f"{name}.setValue('u_tag', '{self.pick(WORDS)}'); {name}.updateMultiple();",
                        f"{name}.deleteMultiple();",
                    ]
                )
                return f"{opened} {self.narrowing(name, other, table)} {silent}{ending}"
        ending = self.pick(
            [f"{self.say.write(name, self.pick([name, 'current']))} {silent}{name}.update();"] * 5
            + [f"{name}.deleteRecord();"]
        )
        skip = f"if ({self.say.test(name)}) {self.pick(['continue', 'break'])}; " * self.dice.chance(0.25)
        loop = self.bounded(name, ending) if self.dice.chance(0.35) else f"while ({name}.next()) {{ {skip}{ending} }}"
        return f"{opened} {self.narrowing(name, other, table)} {name}.query(); {loop}"

    def narrowing(self, name, other, table):
        calls = [f"{name}.addQuery('u_link', current.sys_id);"] * (
            self.layout.target[other] == table and self.dice.chance(0.7)
        )
        calls += [f"{name}.addEncodedQuery('{query(self.dice)}');"] * self.dice.chance(0.35)
        widened = f"{name}.addQuery('u_stage', current.u_stage).addOrCondition('u_size', '>', {self.pick(NUMBERS)});"
        calls += [widened] * self.dice.chance(0.2)
        calls += [f"{name}.{self.pick(['orderBy', 'orderByDesc'])}('{self.pick(INTEGERS)}');"] * self.dice.chance(0.25)
        return " ".join(calls + [f"{name}.setLimit({self.pick([1, 2])});"] * self.dice.chance(0.2))

    def lookup(self, name, opened, other, table):
        if self.layout.target[table] != other:
            return f"{opened} if ({name}.get('u_stage', '{self.pick(WORDS)}'))"
        followed = f"var {name} = current.u_link.getRefRecord(); if ({name}.isValidRecord())"
        return self.pick([f"{opened} if ({name}.get(current.getValue('u_link')))", followed])

    def count(self, name, other, table):
        narrowing = self.narrowing(name, other, table)
        if self.dice.chance(0.4):
            function, field = self.pick(
                [("COUNT", ""), ("SUM", ", 'u_size'"), ("MAX", ", 'u_size'"), ("MIN", ", 'u_score'")]
            )
            unsorted = " ".join(call + ";" for call in narrowing.split(";") if "Query" in call)
            return (
                f"var {name} = new GlideAggregate('{other}'); {unsorted} "
                f"{name}.addAggregate('{function}'{field}); {name}.query(); "
                f"if ({name}.next()) current.u_score = {name}.getAggregate('{function}'{field});"
            )
        total = f"var {name}n = 0; while ({name}.next()) {name}n += Number({name}.u_size); current.u_score = {name}n;"
        costs = total.replace("u_size", "u_cost").replace("u_score", "u_cost")
        ending = self.pick(
            [f"current.u_score = {name}.getRowCount();", f"current.u_flag = {name}.hasNext();", total, costs]
        )
        return f"var {name} = new GlideRecord('{other}'); {narrowing} {name}.query(); {ending}"

    def bounded(self, name, visit):
        """A loop over a query's rows that stops early."""
        most, count = self.pick([1, 2, 3]), f"{name}n"
        loop = self.pick(
            [
                f"while ({name}.next() && {count} < {most}) {{ {visit} {count}++; }}",
                f"while ({count}++ < {most} && {name}.next()) {{ {visit} }}",
                f"while ({name}.next()) {{ {visit} if (++{count} >= {most}) break; }}",
                f"for (; {count} < {most}; {count} += 1) {{ if (!{name}.next()) break; {visit} }}",
                f"if ({name}.next()) do {{ {visit} }} while (++{count} < {most} && {name}.next());",
            ]
        )
        return f"var {count} = 0; {loop} {f'current.u_score = {count};' * self.dice.chance(0.4)}"

    def counted(self, name):
        """A loop that reads no table."""
        most, word = self.pick([2, 3, "current.u_size"]), self.pick(WORDS)
        return self.pick(
            [
                f"for (var {name} = 0; {name} < {most}; {name}++) {{ {self.say.write('current')} }}",
                f"var {name} = 0; while ({name} < 4) {{ if ({name} >= {most}) break; {name}++; }} "
                f"current.u_score = {name};",
                f"['u_tag', 'u_stage'].forEach(function ({name}) {{ "
                f"if (current[{name}].nil()) current[{name}] = '{word}'; }});",
                f"var {name} = {self.say.plain_text('current')}.split(','); "
                f"for (var i = 0; i < {name}.length; i++) if ({name}[i] == '{word}') current.u_flag = true;",
            ]
        )

    def two_copies(self, name, table):
        """Saves one row through two objects, of which the second has not seen the first one's change."""
        copies = name, self.dice.fresh("r")
        opened = (
            f"var {each} = new GlideRecord('{table}'); {each}.setWorkflow(false); {each}.query();" for each in copies
        )
        saves = (f"{self.say.write(each, 'current')} {each}.update();" for each in copies)
        return f"{' '.join(opened)} if ({name}.next() && {copies[1]}.next()) {{ {' '.join(saves)} }}"

    def moved_date(self, name):
        method = self.pick(["addSeconds", "addDaysUTC", "addDaysLocalTime", "addWeeksUTC", "addMonthsUTC"])
        amount = self.pick([self.pick(NUMBERS), "Number(current.u_size)"])
        stored = self.pick([f"u_due = {name}", f"u_due = {name}.getValue()", f"u_day = {name}.getDate()"])
        return f"var {name} = {self.say.moment('current')}; {name}.{method}({amount}); current.{stored};"

    def call_of_include(self, table, reach, depth):
        """Writes a new script include, as a function, a class or a subclass, and calls it."""
        name, inner = self.dice.fresh("Util"), Script(self.dice, self.layout, has_previous=False)
        work = inner.statement(table, reach, depth + 1).replace("return;", "return 'left';")
        body = f"{work} if ({inner.say.test('current')}) return word; return {inner.say.text('current')};"
        body, word = body.replace("current", "given"), repr(self.pick(WORDS))
        methods = (
            f"{{ initialize: function (word) {{ this.word = word; }}, "
            f"run: function (given) {{ var word = this.word; {body} }} }}"
        )
        sources, call = (
            {name: f"var {name} = Class.create(); {name}.prototype = {methods};"},
            f"new {name}({word}).run(current)",
        )
        match self.pick(["function", "class", "subclass"]):
            case "function":
                sources, call = {name: f"function {name}(given, word) {{ {body} }}"}, f"{name}(current, {word})"
            case "subclass":
                run = f"run: function (given) {{ return {name}.prototype.run.call(this, given) + '!'; }}"
                child = f"{name}Child"
                sources[child] = (
                    f"var {child} = Class.create(); {child}.prototype = Object.extendsObject({name}, {{ {run} }});"
                )
                call = f"new {child}({word}).run(current)"
        self.includes += [*inner.includes, *(build.include(*each) for each in sources.items())]
        return f"current.u_tag = {call};"
