import pytest

from knockon.ir.settings import Settings
from knockon.ir.statements import Call, Opaque, Write, flatten, without_risks
from tests.support.build import include, program, rule, sys_id, table
from tests.support.lowered import gaps, listing, lowered

BASE = include(
    "Base",
    """var Base = Class.create(); Base.FIELD = 'u_tier';
    Base.prototype = {initialize: function (tier) { this.tier = tier; },
        grant: function (record) { record[Base.FIELD] = this.label(); }, label: function () { return this.tier; }};""",
)
CHILD = include(
    "Child",
    """var Child = Class.create(); Child.prototype = Object.extendsObject(global.Base, {
        label: function () { return Base.prototype.label.call(this) + '+'; }});""",
    scope="x_shop",
)


def statements(rule, kind):
    return [each for each in flatten(rule.code.body) if isinstance(each, kind)]


def test_includes_are_followed_through_scopes_and_inheritance():
    script = "new x_shop.Child('gold').grant(current);"
    assert listing(script, BASE, CHILD) == ['current.u_tier := "gold+"']
    code = lowered(script, BASE, CHILD).code
    assert code.includes == {sys_id("Base"), sys_id("Child")}
    assert code.body[0].span.path == "Base.xml"


def test_another_scope_s_include_needs_its_prefix():
    assert gaps("new Child().grant(current);", BASE, CHILD) == [("missing-include", "Child.grant")]


def test_what_another_rule_did_to_an_include_is_only_a_risk():
    first = rule("first", "u_order", "Base.FIELD = 'u_other'; new Base(1).grant(current);")
    second = rule("second", "u_order", "new Base(1).grant(current);")
    bodies = (flatten(without_risks(each.code.body)) for each in program(first, second, BASE).rules)
    assert [[each.field for each in body if isinstance(each, Write)] for body in bodies] == [["u_other"], ["u_tier"]]


def test_an_include_that_acts_when_loaded_acts_once_in_each_rule():
    noisy = include("Noisy", "gs.log('loaded'); var Noisy = {n: 1};")
    rules = program(*(rule(name, "u_order", "current.u_n = Noisy.n + Noisy.n;") for name in "ab"), noisy).rules
    assert [len(statements(each, Call)) for each in rules] == [1, 1]


def test_includes_that_name_each_other_load():
    first, second = include("A", "var A = {n: 1}; A.m = B.n;"), include("B", "var B = {n: A.n + 1};")
    assert listing("current.u_n = A.m;", first, second) == ["current.u_n := 2"]


def test_a_global_rule_lends_its_functions():
    shared = rule("shared", "global", on="")
    shared.fields["script"] = "function stamp(record) { record.u_seen = true; }"
    assert listing("stamp(current);", shared) == ["current.u_seen := true"]


def test_a_chain_on_a_missing_include_is_one_located_gap():
    missing = lowered("\nvar price = new Pricing().quote(current);\nprice.round();")
    (gap,) = missing.gaps
    assert (gap.call, gap.span.excerpt) == ("Pricing.quote", "var price = new Pricing().quote(current);")
    assert (gap.rule.name, statements(missing, Opaque)[0].records) == ("subject", ("current",))


@pytest.mark.parametrize("declared", ["Pricing", "Pricing.*", "Pricing.quote", "global.Pricing.quote"])
def test_a_declared_call_is_an_assumption_and_no_gap(declared):
    settings = Settings(calls={declared: ("u_quote",)})
    assumed = lowered("current.u_total = new global.Pricing(current).quote();", settings=settings)
    assert assumed.gaps == ()
    assert {(each.declared, each.writes) for each in statements(assumed, Opaque)} == {(True, ("u_quote",))}


def test_a_declaration_does_not_cover_saving_what_the_call_gave():
    assert gaps("Finder.find().update();", settings=Settings(calls={"Finder": ()})) == [("unknown-call", "")]


def test_unseen_code_may_change_what_it_is_given_and_call_back():
    script = "var o = {n: 1}; Other.run(o, function () { current.u_a = 1; }); current.u_b = o.n;"
    lines = listing(script)
    assert "  current.u_a := 1" in lines
    assert lines[-1] == 'current.u_b := at(t, "n")'


def test_outbound_calls_are_no_gap_and_can_reach_a_handler():
    script = "try { new sn_ws.RESTMessageV2().execute().getBody(); } catch (e) { current.u_error = e.message; }"
    outbound = lowered(script)
    assert outbound.gaps == ()
    names = [each.name for each in statements(outbound, Call)]
    assert names == ["RESTMessageV2", "RESTMessageV2.execute", "RESTResponseV2.getBody"]
    assert any(line.strip().startswith("current.u_error :=") for line in listing(script))


def test_a_platform_call_has_the_writes_that_are_known():
    (call,) = statements(lowered("new GlideSysAttachment().deleteAll(current);"), Opaque)
    assert (call.writes, call.declared) == (("sys_attachment", "sys_attachment_doc"), False)


@pytest.mark.parametrize(
    ("script", "source", "kind"),
    [
        ("Broken.run();", "var Broken = {", "syntax-error"),
        ("Broken.run();", "PROTECTEDSCRIPT:abc", "unreadable-script"),
        ("Broken.run();", "var Broken = {};" + "gs.log(1);" * 11_000, "limit"),
        ("Broken(current);", "function Broken(r) { if (r.u_parent) Broken(r.u_parent.getRefRecord()); }", "limit"),
    ],
    ids=["broken", "encrypted", "huge", "recursive"],
)
def test_an_include_that_cannot_be_followed_is_a_gap(script, source, kind):
    assert [found for found, _ in gaps(script, include("Broken", source))] == [kind]


def test_a_rule_s_code_does_not_depend_on_the_rules_lowered_before_it():
    circle = [include("A", "var A = {n: 1}; A.m = B.n;"), include("B", "var B = {n: 2}; B.m = A.n;")]
    script = "current.u_n = B.m + current.u_n; new Base(1).grant(current);"
    earlier = rule("earlier", "u_order", "gs.log(A.m, Base.FIELD);")
    assert lowered(script, *circle, BASE, earlier).code == lowered(script, *circle, BASE).code


def test_group_membership_is_the_same_wherever_it_is_asked():
    assert listing(condition="gs.getUser().isMemberOf('Desk')") == ['when GlideUser.isMemberOf($user_id, "Desk")']


def test_a_scheduled_event_is_queued_only_when_it_is_already_due():
    lines = listing(
        "gs.eventQueueScheduled('due', current, '', '', current.u_when);", table("u_order", u_when="glide_date_time")
    )
    assert "if seconds($now) < seconds(String(current.u_when)):" in lines
    assert lines[-2:] == ["else:", '  queue "due" on current with ("", "")']


def test_an_empty_property_gives_its_default_as_text():
    assert listing("current.u_n = gs.getProperty('most', 5);") == ['current.u_n := $property("most") || "5"']


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("new GlideRecord(Tables.ORDER).query();", {("missing-include", "Tables.ORDER")}),
        ("helper(current);", {("missing-include", "helper")}),
        ("current.u_note = totl.u_name; gr.update();", set()),
        ("gs.include('Old'); current.u_note = oldName;", {("unknown-call", "oldName")}),
        ("current.addEncodedQuery(null); current.u_note = current.u_buyer[current.u_field];", set()),
    ],
)
def test_a_gap_is_put_down_to_its_cause(script, expected):
    assert set(gaps(script)) == expected


def test_a_name_that_another_rule_sets_is_a_gap_and_no_exception():
    setter = rule("setter", "u_order", "total = 1;", order=1)
    assert gaps("current.u_total = total;", setter) == [("unknown-call", "total")]
