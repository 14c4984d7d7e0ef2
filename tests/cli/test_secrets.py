"""No command shows a secret, in any format."""

import json
import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

import pytest
from lxml import etree

import knockon
from knockon.runtime.masking import HIDDEN
from tests.support.build import record, rule, table
from tests.support.command_line import run, run_json, write_folder

# Each half is enough to give one away. Between them stands all that some format escapes.
SECRET = 'Qz7kfirst<&"é_*|%#>Wv9ksecond'
HALVES = re.compile("qz7k|wv9k", re.IGNORECASE)
ORDER = table("u_order", u_status="string", u_note="string")
RIVAL = rule("Rival", "u_order", "current.u_note = 'plain';")
PROPERTY_COPY = rule("Copy", "u_order", "current.u_note = gs.getProperty('x_shop.partner');")
CALL = "var r = new sn_ws.RESTMessageV2(); r.setBasicAuth('svc', {}); r.execute();"
EXPORTS = {
    "beside another finding": [rule("Call", "u_order", CALL.format(f"'{SECRET}'"))],
    "through a variable": [rule("Call", "u_order", f"var p = '{SECRET}'; current.u_note = p; " + CALL.format("p"))],
    "in a condition": [rule("Call", "u_order", "current.u_note = 'x';", condition=f"current.u_password == '{SECRET}'")],
    "private property": [
        PROPERTY_COPY,
        record("sys_properties", "p", name="x_shop.partner", value=SECRET * 5, is_private=True),
    ],
}
REPORTS = ["text", "json", "sarif", "html", "junit", "markdown", "github"]
ACTION = ["--action", "update u_order A1 set u_status=paid"]
COMMANDS = [
    *(["check", "-v", "--format", form] for form in REPORTS),
    *(
        [*command, "--format", form]
        for form in ("text", "json")
        for command in (
            ["compile"],
            ["graph"],
            ["impact", "--of", "u_order.u_note", "-v"],
            ["predict", *ACTION],
            ["reach", "--goal", 'exists(o in u_order where o.u_note == "plain")'],
        )
    ),
]


@pytest.mark.parametrize("where", EXPORTS)
def test_a_secret_stays_out_of_every_output(where):
    write_folder("export", ORDER, RIVAL, *EXPORTS[where])
    outputs = [run(name, "export", *options) for name, *options in COMMANDS]
    assert {each.exit_code for each in outputs} <= {0, 1, 3}
    assert [command for command, each in zip(COMMANDS, outputs, strict=True) if HALVES.search(each.output)] == []
    assert any(HIDDEN in each.stdout for each in outputs)


def test_a_secret_that_only_the_base_holds_is_hidden():
    write_folder("base", ORDER, rule("Set", "u_order", f"var password = '{SECRET}'; current.u_note = password;"))
    write_folder("export", ORDER, rule("Set", "u_order", "current.u_note = 'plain';"))
    shown = run("gate", "export", "--base", "base", "-v").stdout
    assert HIDDEN in shown and not HALVES.search(shown)


def test_a_secret_in_the_state_is_hidden_but_saved():
    write_folder("export", ORDER, rule("Copy", "u_order", "current.u_note = gs.getProperty('x_shop.api_key');"))
    rows = {"u_order": [{"u_number": "A1", "sys_id": "A1"}]}
    Path("s.json").write_text(json.dumps(rows | {"sys_properties": [{"name": "x_shop.api_key", "value": SECRET}]}))
    shown = run("predict", "export", "--state", "s.json", *ACTION, "--save-state", "t.json").stdout
    assert f'u_note = "{HIDDEN}"' in shown
    assert json.loads(Path("t.json").read_text())["u_order"][0]["u_note"] == SECRET


@pytest.mark.parametrize("padding", range(0, 120, 7))
def test_a_line_that_is_cut_in_the_middle_of_a_secret_shows_none_of_it(padding):
    write_folder("export", rule("Call", "u_order", f"var {'x' * padding}y; " + CALL.format("'Qz7kqz7kqz7kqz7kqz7k'")))
    assert not HALVES.search(run("lint", "export", "-v").stdout)


def test_formats_stay_sound_and_fingerprints_stay_the_same():
    write_folder("export", ORDER, rule("Call", "u_order", f"var secret = 'function'; {CALL.format(repr(SECRET))}"))
    unmasked = knockon.lint(knockon.load("export", cache=False)).findings
    shown = run_json("lint", "export")[1]["findings"]
    assert [each["fingerprint"] for each in shown] == [each.fingerprint for each in unmasked] != []
    etree.fromstring(run("lint", "export", "--format", "junit").stdout_bytes)
    page = run("lint", "export", "--format", "html").stdout
    code = re.search("<script>(.*)</script>", page, re.DOTALL)[1]
    assert b64encode(sha256(code.encode()).digest()).decode() in page


def test_a_baseline_holds_no_secret():
    kinds = table("u_order", u_kind={"choices": {"a": "A"}})
    write_folder("export", kinds, rule("Test", "u_order", f"var password = '{SECRET}'; current.u_kind = password;"))
    run("lint", "export", "--write-baseline", "baseline.json")
    assert HIDDEN in Path("baseline.json").read_text() and not HALVES.search(Path("baseline.json").read_text())


def test_a_password_that_is_a_common_word_is_hidden_only_where_it_is_one():
    write_folder("export", rule("Call", "u_order", "if (gs.hasRole('admin')) { " + CALL.format("'admin'") + " }"))
    shown = run("lint", "export", "--format", "json").stdout
    assert "hasRole('admin')" in shown and f"'svc', '{HIDDEN}'" in shown
