import pytest

from knockon.errors import InputError
from knockon.frontend.tool_calls import actions_of, is_upsert, tools_of
from knockon.ir.actions import Action
from knockon.ir.program import Program
from knockon.ir.rules import Operation
from knockon.ir.settings import Settings
from knockon.readers.settings import read_settings
from tests.support.logs import call
from tests.support.wow import CONFIG

WOW = Program(settings=read_settings(CONFIG))


def test_parameters_write_their_own_fields_unless_renamed_or_null():
    given = call("update_article", article_id="KB1", title="Printing", text="How to", category=None, fields={"x": 2})
    fields = {"short_description": "Printing", "text": "How to", "x": "2"}
    assert actions_of(given, WOW) == [Action(Operation.UPDATE, "kb_knowledge", "KB1", fields)]


def test_a_list_gives_one_save_an_item_that_refers_to_the_new_record():
    group, *members = actions_of(call("create_group", name="Desk", members=["sys_id:a", "b"]), WOW)
    assert group.fields == {"name": "Desk"}
    assert group.record
    assert [each.fields for each in members] == [{"group": group.record, "user": user} for user in "ab"]


@pytest.mark.parametrize(("flag", "field"), [(True, "work_notes"), (False, "comments"), (None, "comments")])
def test_a_flag_chooses_between_operations(flag, field):
    (action,) = actions_of(call("add_comment", incident_id="INC1", comment="Hello", is_work_note=flag), WOW)
    assert action.fields == {field: "Hello"}


def test_only_an_upsert_writes_the_fields_that_select_it():
    (clearance,) = actions_of(call("update_user_clearance", user_id="a", clearance_level=2), WOW)
    approval, _ = actions_of(call("approve_change", change_id="c"), WOW)
    assert is_upsert(clearance)
    assert not is_upsert(approval)


def test_a_read_only_tool_makes_no_save():
    assert actions_of(call("list_users", limit=5), WOW) == []


def test_every_tool_of_the_example_is_well_formed():
    assert {tool.name for tool in tools_of(WOW.settings) if not tool.operations} == {"get_*", "list_*", "search_*"}


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ({"clos": {"insert": "a"}}, r"not mapped.*clos"),
        ({"close": {"insert": "a", "delete": "a"}}, "exactly one of"),
        ({"close": {"update": "a"}}, "needs record or where"),
        ({"close": {"update": "a", "record": "$id"}}, "needs the parameter id"),
        ({"close": {"insert": "a", "sett": {}}}, "unknown key sett"),
        ({"close": {"insert": "a", "set": "x"}}, "set must be a table"),
        ({"close": "incident"}, "must be a table"),
    ],
)
def test_mistakes_are_named(tools, message):
    with pytest.raises(InputError, match=message):
        actions_of(call("close"), Program(settings=Settings(tools=tools)))
