"""A whole pull: ask for everything, and only then touch the folder."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from knockon.errors import InputError
from knockon.frontend.actions import parse_action
from knockon.frontend.script_secrets import credentials_in
from knockon.instance import folder as layout
from knockon.instance.configuration import Reach, everything, hierarchy_of, table_definitions
from knockon.instance.connection import InstanceError
from knockon.instance.data import records_for
from knockon.instance.properties import without_unread_properties
from knockon.instance.secrets import Secrets
from knockon.instance.shortfall import Shortfall, shortfall_of
from knockon.instance.stock_marks import tables_with_stock_rules, with_stock_marks
from knockon.instance.table_api import TableApi
from knockon.ir.actions import run_of
from knockon.ir.schema import Schema
from knockon.readers.known_tables import is_table_name
from knockon.readers.record import Record
from knockon.readers.suggestions import nearest_or_all


@dataclass(frozen=True, slots=True)
class Request:
    # With no tables and no actions, all configuration is taken.
    tables: Sequence[str]
    actions: Sequence[str]
    most_rows: int
    # A stored date-time. Empty for no audit rows.
    audit_since: str


@dataclass(frozen=True, slots=True)
class Pulled:
    # Rows of configuration, by table.
    counts: Mapping[str, int]
    state_rows: int | None
    audit_rows: int | None
    shortfall: Shortfall
    # The names of the scripts that seem to have a credential typed into them.
    with_credentials: Sequence[str]


def pull(api: TableApi, request: Request, folder: Path) -> Pulled:
    layout.require_usable(folder, [layout.STATE] * bool(request.actions) + [layout.AUDIT] * bool(request.audit_since))
    if any(run_of(parse_action(text, Schema()).table) for text in request.actions):
        raise InputError("pull takes saves for --action, and no run. Give --table for each table that the script uses.")
    roots = sorted({*request.tables, *(parse_action(text, Schema()).table for text in request.actions)})
    definitions = table_definitions(api)
    hierarchy = hierarchy_of(definitions)
    _require_tables(roots, hierarchy, is_listed_in_full="sys_db_object" not in (*api.problems, *api.invalid))
    secrets = Secrets(api, hierarchy)
    reach = Reach(api, definitions, roots) if roots else None
    rules = reach.rules_of_saved_tables() if reach else []
    fetched = reach.records() if reach else everything(api, definitions)
    with_stock = tables_with_stock_rules(
        api, rules if reach else [each for each in fetched if each.table == "sys_script"]
    )
    records = list(secrets.removed_from(without_unread_properties(with_stock_marks(api, fetched))))
    counts = Counter(record.table for record in records)
    if not counts["sys_script"] and (reason := shortfall_of(api, hierarchy, records).incomplete.get("sys_script")):
        raise InstanceError(f"No business rule could be pulled: {reason}. Use an admin's account.")

    files = layout.configuration_files(records)
    state_rows = audit_rows = None
    if reach and request.actions:
        actions = [parse_action(text, reach.graph.program.schema) for text in request.actions]
        found = records_for(api, reach, actions, request.most_rows)
        state = {table: [row.fields for row in secrets.removed_from(rows)] for table, rows in found.items()}
        files[layout.STATE], state_rows = layout.json_file(state), sum(map(len, state.values()))
    if request.audit_since:
        audit = [row.fields for row in secrets.removed_from(_audit(api, reach, request.audit_since))]
        files[layout.AUDIT], audit_rows = layout.json_file({"result": audit}), len(audit)
    shortfall = shortfall_of(api, hierarchy, records)
    files[layout.MANIFEST] = layout.manifest_file(roots, shortfall, files, with_stock)
    layout.replace_contents(folder, files)
    exposed = sorted(record.get("name") for record in records if _has_credential(record))
    return Pulled(dict(sorted(counts.items())), state_rows, audit_rows, shortfall, exposed)


def _has_credential(record: Record) -> bool:
    scripts = (text for name, text in record.fields.items() if name.endswith("script"))
    return any(found.text for script in scripts for found in credentials_in(script, {}))


def _require_tables(names: Sequence[str], hierarchy: Schema, is_listed_in_full: bool) -> None:
    for name in names:
        if not is_table_name(name) or (is_listed_in_full and name not in hierarchy.tables):
            raise InputError(f"The instance has no table named {name}. {nearest_or_all(name, hierarchy.tables)}")


def _audit(api: TableApi, reach: Reach | None, since: str) -> list[Record]:
    recent = f"sys_created_on>={since}"
    rows = api.rows_with("sys_audit", "tablename", reach.tables, recent) if reach else api.rows("sys_audit", recent)
    return sorted(rows, key=lambda row: (row.get("sys_created_on"), row.get("internal_checkpoint"), row.sys_id))
