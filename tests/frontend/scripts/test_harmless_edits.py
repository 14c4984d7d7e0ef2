"""Edits that change nothing must give the same code, but for places, names and logs."""

import re
from dataclasses import replace

import pytest

from knockon.ir.printer import format_rule
from knockon.solver.execution.pruning import pruned_body
from tests.support.lowered import lowered

SCRIPT = """if (current.u_total.nil()) return;
var item = new GlideRecord('u_item'), names = [];
item.addQuery('u_order', current.sys_id);
item.query();
while (item.next()) {
  if (item.u_price > 10) continue;
  names.push(item.getValue('u_name').trim());
  item.u_state = JSON.parse(current.u_note).state;
  item.update();
}
current.u_note = names.join();"""


def code_of(script):
    rule, numbers = lowered(script), {}
    text = format_rule(replace(rule, code=replace(rule.code, body=pruned_body(rule))))
    return re.sub(r"\w+#\d+", lambda name: f"v{numbers.setdefault(name[0], len(numbers))}", text)


@pytest.mark.parametrize(
    "edited",
    [
        f"// Reviewed.\n{SCRIPT}",
        SCRIPT.replace("\n", "\n\n    "),
        re.sub(r"\bitem\b", "line", SCRIPT).replace("names", "kept"),
        f"gs.info('Running for ' + current.getUniqueValue());\n{SCRIPT}",
        f"applyRule();\nfunction applyRule() {{ {SCRIPT} }}",
    ],
    ids=["comment", "layout", "names", "log", "helper"],
)
def test_the_code_is_the_same(edited):
    assert code_of(edited) == code_of(SCRIPT)


def test_a_log_that_can_throw_changes_the_code():
    assert code_of(f"gs.info(current.getValue('u_ref').trim());\n{SCRIPT}") != code_of(SCRIPT)
