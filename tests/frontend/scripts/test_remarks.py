import pytest

from tests.support.lowered import lowered, lowered_alone


@pytest.mark.parametrize(
    ("script", "kind", "subject"),
    [
        ("gs.log(leaked);", "undefined-name", "leaked"),
        ("total = 1;", "implicit-global", "total"),
        ("var kept = 1;", "top-level-variable", "kept"),
        ("if (current.u_a = 1) gs.log(1);", "assignment-as-test", "current.u_a"),
        ("GlideRecord('u_a');", "missing-new", "GlideRecord"),
        ("eval('1');", "eval", "eval"),
        ("Packages.java.io.File.delete();", "java-package", "Packages.java.io.File.delete"),
        ("gs.log(`a`);", "modern-syntax", "template literal"),
        ("throw 1; gs.log(1);", "unreachable-code", "throw"),
        ("new GlideAggregate('u_a').getAggregate('SUM', 'u_n');", "aggregate-not-asked-for", "SUM u_n"),
        (
            "(function (all, gr) { while (gr.next()) all.push({id: gr.sys_id}); })([], new GlideRecord('u_a'));",
            "element-kept-in-loop",
            "sys_id",
        ),
    ],
)
def test_remarks(script, kind, subject):
    assert [(each.kind, each.subject) for each in lowered_alone(script).remarks] == [(kind, subject)]


def test_sound_code_has_no_remarks():
    script = """var all = [], gr = new GlideRecord('u_a'); gr.query();
        while (gr.next()) { all.push(gr.getValue('u_n')); all.push(current.u_n); }
        global.helper();"""
    assert lowered(script).code.remarks == ()
