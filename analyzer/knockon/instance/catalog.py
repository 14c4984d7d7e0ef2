"""Catalog variables: their definitions, and the answers that a requested item holds."""

from collections import defaultdict
from collections.abc import Collection

from knockon.instance.table_api import TableApi
from knockon.ir.schema import VARIABLE_PREFIX
from knockon.readers.record import Record

_QUESTIONS = "item_option_new"
_MASKED = "25"


def variable_definitions(api: TableApi) -> list[Record]:
    """Without their wording and defaults, on which no save depends."""
    fields = "sys_id name type active reference list_table cat_item variable_set map_to_field field"
    return [
        *api.rows(_QUESTIONS, "nameISNOTEMPTY", fields.split()),
        *api.rows("question_choice", fields=("sys_id", "question", "value", "text", "inactive")),
    ]


def answers_of(api: TableApi, items: Collection[str]) -> dict[str, dict[str, str]]:
    """By the sys_id of each requested item, as fields of a state's row. A masked variable is a secret."""
    links = api.rows_with("sc_item_option_mtom", "request_item", items)
    item_of = {link.get("sc_item_option"): link.get("request_item") for link in links}
    answers = [each for each in api.rows_with("sc_item_option", "sys_id", item_of) if "value" in each.fields]
    questions = api.rows_with(_QUESTIONS, "sys_id", (answer.get(_QUESTIONS) for answer in answers))
    names = {each.sys_id: each.get("name") for each in questions if each.get("type") not in ("", _MASKED)}
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for answer in answers:
        if name := names.get(answer.get(_QUESTIONS)):
            found[item_of[answer.sys_id]][VARIABLE_PREFIX + name] = answer.get("value")
    return found
