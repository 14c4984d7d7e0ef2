"""Misspelt names on tables that the export does not wholly define."""

import json
from pathlib import Path

import pytest

from knockon.errors import InputError
from knockon.frontend.invariants.parsing import parse_goal, parse_invariants
from tests.support.build import program, rule, table
from tests.support.command_line import run, run_json, write_folder

CASES = [
    *table("u_case", parent="task", client="string", u_level1="integer"),
    *table("u_complaint", parent="u_case", severity="string"),
    rule("Mark", "u_case", "current.clients = 'x';"),
]
MISSPELT = "update incidnet INC001 set state=6"


@pytest.mark.parametrize(
    ("field", "meant"),
    [
        ("clinet", "client"),
        ("asigned_to", "assigned_to"),
        ("severty", "severity"),
        ("sys_craeted_on", "sys_created_on"),
    ],
)
def test_a_near_miss_of_a_field_is_refused_in_invariants_and_goals(field, meant):
    schema, message = program(CASES).schema, f"Did you mean {meant}.*sys_dictionary"
    with pytest.raises(InputError, match=message):
        parse_invariants(f'invariant "x": for c in u_case: not changed(c.{field})', schema)
    with pytest.raises(InputError, match=message):
        parse_goal(f"exists(c in u_case where empty(c.{field}))", schema)


@pytest.mark.parametrize("field", ["clients", "severity", "u_level2", "u_short_description", "region"])
def test_a_field_that_is_used_or_like_no_other_is_accepted(field):
    (found,) = parse_invariants(f'invariant "x": for c in u_case: empty(c.{field})', program(CASES).schema)
    assert f"name='{field}'" in repr(found.body)


def test_a_near_miss_of_a_table_says_how_to_declare_it():
    with pytest.raises(InputError, match=r"Did you mean incident\? If it exists, add its definition"):
        parse_goal("exists(i in incidnet)", program(CASES).schema)


@pytest.mark.parametrize("command", ["predict", "check"])
def test_a_misspelt_table_in_an_action_is_refused(command):
    result = run(command, write_folder("app", CASES), "--action", MISSPELT)
    assert (result.exit_code, "Did you mean incident?" in result.stderr) == (2, True)


def test_a_table_that_a_tool_map_names_is_accepted():
    Path("knockon.toml").write_text('[tools.report]\ninsert = "incidnet"\n')
    assert run("predict", write_folder("app", CASES), "--action", MISSPELT).exit_code == 0


def test_near_misses_in_a_state_get_notes():
    rows = [{"number": "INC002", "caler_id": "a", "region": "b", "state": "1", "states": "2"}]
    Path("state.json").write_text(json.dumps({"incidnet": [{"number": "INC001"}], "incident": rows}))
    result = run("predict", "--state", "state.json", "--action", MISSPELT)
    assert [line for line in result.stdout.splitlines() if "The state gives" in line] == [
        "Note: The state gives the table incidnet, which nothing in the export defines. Did you mean incident?",
        "Note: The state gives incident.caler_id, which nothing in the export defines. Did you mean caller_id?",
    ]


@pytest.mark.parametrize(
    "command",
    [
        ["check"],
        ["check", "--format", "markdown"],
        ["plan"],
        ["reach", "--goal", "exists(c in u_case)", "--steps", "1"],
    ],
)
def test_every_command_that_takes_a_state_notes_its_near_misses(command):
    Path("state.json").write_text(json.dumps({"u_case": [{"number": "C1", "clinet": "a"}]}))
    arguments = (
        *command,
        write_folder("app", CASES),
        "--state",
        "state.json",
        "--action",
        "update u_case C1 set state=2",
    )
    assert "Did you mean client?" in run(*arguments).stdout
    assert "u_case.clinet" in run_json(*arguments)[1]["notes"][0]
