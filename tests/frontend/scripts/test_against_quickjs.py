"""The lowered code must log what the script logs in a real engine, whatever its inputs."""

import json
import random
from itertools import product

import pytest
import quickjs

from knockon.ir.source import GapKind
from tests.support.ir_runner import Untracked, logged
from tests.support.lowered import lowered_alone

PRELUDE = "var a = Number(gs.getProperty('a')), b = Number(gs.getProperty('b')), s = gs.getProperty('s');\n"
INPUTS = [{"a": a, "b": b, "s": s} for a, b, s in product(["0", "1", "3"], ["0", "2"], ["x", None])]


def lowered(script):
    return lowered_alone(PRELUDE + script)


def executed(script, properties):
    return json.loads(
        quickjs.Context().eval(
            f"""var lines = [], given = {json.dumps(properties)};
            var gs = {{log: x => lines.push(String(x)), getProperty: name => given[name]}};
            try {{ (function () {{ {PRELUDE}{script} }})() }} catch (e) {{ lines.push('thrown') }}
            JSON.stringify(lines)"""
        )
    )


SCRIPTS = [
    "var x = 1; if (a) x = 2; else if (b) x = 'three'; gs.log(x + 1);",
    "var x = 0, y = 1; for (var i = 0; i < a; i++) { var t = x; x = y; y = t + y; } gs.log(x + ',' + y + ',' + t);",
    "outer: for (var i = 0; i < 3; i++) { for (var j = 0; j < a; j++) { if (j == b) continue outer; gs.log(i + j); } }",
    "var n = 0; do { n++; if (n == b) continue; gs.log(n); } while (n < a);",
    "var n = 0; while (true) { if (++n > a) break; } gs.log(n);",
    "var total = 0; for (var i = 0; i < 100; i++) total += a; gs.log(total);",
    "switch (a) { case 0: gs.log('zero'); case 1: gs.log('low'); break; default: gs.log('d'); case 2: gs.log('2'); }",
    "function f() { try { if (a) throw 'e' + a; return 1; } catch (e) { return e; } finally { gs.log('f');"
    " } } gs.log(f());",
    "try { gs.log(s.toUpperCase()); } catch (e) { gs.log('null'); } gs.log(s.length);",
    "function counter() { var n = 0; return function () { return n += a; }; } var c = counter(); c(); gs.log(c());",
    "function pick() { if (a) return {v: 1}; return b ? {v: 2} : null; } var o = pick(); o && o.v++; gs.log(o.v);",
    "var p = {v: 1}, q = {v: 2}, r = p; for (var i = 0; i < a; i++) { r.v += 10; r = r === p ? q : p;"
    " } gs.log(p.v + q.v * 100);",
    "var list = []; if (a) list.push('a'); gs.log(list.length); list = ['x']; if (b) list.push(null);"
    " gs.log(list.join('-'));",
    "var list = []; for (var i = 0; i < a; i++) list.push(i); gs.log(list.length);",
    "gs.log({1: 'one', 3: 'three'}[a]); gs.log(['p', 'q'][b]); gs.log([0, 1].indexOf(a)); gs.log([2].includes(b));",
    "gs.log([1, 2, 3].map(x => x * a).reduce((sum, x) => sum + x, b)); gs.log([1, 2].some(x => x == a));",
    "var o = {k: 1}; if (a) o.extra = 2; if (b) delete o.k; for (var key in o) gs.log(key); gs.log('extra' in o);",
    "function P(n) { this.n = n; } P.prototype.get = function () { return this.n; }; var p = new P(a);"
    " gs.log(p.get.call({n: b}) + p.get.bind(p)());",
    "const {x = 5, y: [, z]} = {x: a || undefined, y: [0, b]}; let w = 1; { let w = 2; } gs.log(`${x}:${z}:${w}`);",
    "var o = a ? {p: {q: 1}} : null; gs.log(o?.p.q ?? 'none'); for (const x of [a, b]) gs.log(x);",
    "gs.log([Math.max(a, b), Math.abs(b - a), Math.round(a / 2), Math.ceil(a / 2), a % 2].join());",
    "gs.log(0.1 + 0.2); gs.log(1e21); gs.log('5' * '2'); gs.log(null == 0); gs.log('' == 0);"
    " gs.log(parseInt('12px')); gs.log(010);",
    "function mark() { this.seen = a; } mark(); gs.log(seen + this.seen);",
    "class A { constructor(n) { this.n = n; } twice() { return this.n * 2; } static of(n) { return new this(n); } }"
    "class B extends A { twice() { return super.twice() + 1; } } class C extends B { constructor() { super(b); } }"
    "gs.log(new B(a).twice() + ':' + A.of(b).twice() + ':' + new C().twice() + (new C() instanceof A));",
    "(function (n, undefined) { gs.log(n === undefined); })(a);",
    "var d = new Date(0); for (var i = 0; i < a; i++) d = new Date(d.getTime() + 1000); gs.log(d.getTime());",
    "var d = new Date(0), first = d; for (var i = 0; i < a; i++) { d.setTime(d.getTime() + 5000);"
    " if (i != b) d = new Date(d.getTime() * 2); } gs.log(d.getTime() + ':' + first.getTime());",
    "var d = new Date(0); for (var i = 0; i < a; i++) { var t = new Date(d.getTime() + 1000); d = t; }"
    " if (t) t.setTime(d.getTime() * 3); gs.log(d.getTime());",
    "var d = new Date(0); for (var i = 0; i < a; i++) for (var j = 0; j < b; j++) d = new Date(d.getTime() + 1000);"
    " gs.log(d.getTime());",
]


@pytest.mark.parametrize("script", SCRIPTS, ids=range(len(SCRIPTS)))
def test_script_logs_what_it_logs_when_executed(script):
    code = lowered(script)
    assert code.gaps == ()
    assert [logged(code.body, given) for given in INPUTS] == [executed(script, given) for given in INPUTS]


def date_script(rng):
    """Three variables that loops point at new dates and at each other's."""

    def statement(depth):
        x, y = rng.choice("pqr"), rng.choice("pqr")
        later = f"{y}.getTime() + {rng.randint(1, 9)}000"
        if depth and rng.random() < 0.4:
            loop = f"for (var i{depth} = 0; i{depth} < {rng.choice('ab')}; i{depth}++)"
            return f"{rng.choice([loop, loop, 'if (i3 != b)'])} {{ {block(depth - 1)} }}"
        return rng.choice([f"{x} = new Date({later});"] * 3 + [f"{x} = {y};", f"{x}.setTime({later});"])

    def block(depth):
        return " ".join(statement(depth) for _ in range(rng.randint(1, 3)))

    start = "var p = new Date(0), q = new Date(10000), r = p;"
    end = " ".join(f"{x}.setTime({x}.getTime() * 2); gs.log({x}.getTime());" for x in "pqr")
    return f"{start} for (var i3 = 0; i3 < a; i3++) {{ {block(2)} }} {end}"


@pytest.mark.parametrize("number", range(30))
def test_dates_that_a_loop_makes_are_right_or_a_gap(number):
    script = date_script(random.Random(number))
    if not (code := lowered(script)).gaps:
        assert [logged(code.body, given) for given in INPUTS] == [executed(script, given) for given in INPUTS]


class Generator:
    """Random scripts that always end."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = 0

    def fill(self, templates, depth, **more):
        parts = {"E": self.expression, "S": self.statements, "V": self.variable, **more}
        return "".join(parts[c](depth - 1) if c in parts else c for c in self.random.choice(templates))

    def variable(self, _depth):
        return self.random.choice(["x", "y", "o.v", "p.v", "r.v"])

    def expression(self, depth):
        if depth <= 0:
            return self.fill(["a", "b", "s", "V", "V", "1", "0", "'2'", "null"], depth)
        templates = ["(E + E)", "(E - E)", "(E < E)", "(E == E)", "(E && E)", "(E || E)", "(E ? E : E)", "!E", "V++"]
        return self.fill([*templates, "(V = E)", "(r === o)", "typeof E", "a", "V", "g(E)"], min(depth, 2))

    def statements(self, depth, jumps=()):
        return " ".join(self.statement(depth, jumps) for _ in range(self.random.randint(1, 3)))

    def statement(self, depth, jumps):
        simple = [
            "V = E;",
            "V += E;",
            "gs.log(E);",
            "gs.log(V);",
            "r = E ? o : p;",
            "if (E) throw E;",
            "if (E) return E;",
        ]
        simple += [f"if (E) {jump};" for jump in jumps]
        if depth <= 0 or self.random.random() < 0.3:
            return self.fill(simple, 3)
        self.loops += 1
        i = f"i{self.loops}"
        nested = [
            *("if (E) { S }", "if (E) { S } else { S }", "x = (function () { F })();"),
            *(f"for (var {i} = 0; {i} < {bound}; {i}++) {{ L }}" for bound in ("a", "b", "2")),
            "switch (E) { case 0: S case 1: S break; default: S }",
            *("try { S } catch (e) { y = e; S }", "try { S } finally { S }"),
        ]
        inner = {"S": jumps, "L": ("break", "continue"), "F": ()}
        return self.fill(nested, depth, **{key: lambda d, j=j: self.statements(d, j) for key, j in inner.items()})

    def script(self):
        return (
            "var x = 0, y = b, o = {v: 1}, p = {v: a}, r = o; function g(n) { if (n) return y++; return x; }"
            f"try {{ (function () {{ {self.statements(3)} }})(); }} finally {{ gs.log([x, y, o.v, p.v].join()); }}"
        )


def test_random_scripts_log_what_they_log_when_executed(fuzz_seed):
    compared, scripts = 0, 60
    for seed in range(fuzz_seed * scripts, (fuzz_seed + 1) * scripts):
        code = lowered(script := Generator(seed).script())
        if any(gap.kind is GapKind.LIMIT for gap in code.gaps):
            continue
        for given in INPUTS[seed % 3 :: 3]:
            assert logged(code.body, given) == executed(script, given), f"seed {seed}: {script}"
        compared += 1
    assert compared > scripts * 0.7


def test_runner_refuses_what_the_ir_does_not_compute():
    with pytest.raises(Untracked):
        logged(lowered("gs.log(Math.random());").body, {})
