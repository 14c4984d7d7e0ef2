"""What a pull asked for and did not get."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from knockon.instance.table_api import TableApi
from knockon.ir.schema import Schema
from knockon.readers.record import Record

# Only an instance with domain separation has this table.
_DOMAINS = "domain"
_ON_EVERY_INSTANCE = ("sys_db_object", "sys_dictionary", "sys_script")
_SCRIPTED = ("sys_script", "sys_script_include")


@dataclass(frozen=True, slots=True)
class Shortfall:
    # By table, why its rows are not all there. Each is a gap in later reports.
    incomplete: Mapping[str, str]
    # Tables of a later release, or of a plugin that is not installed. They have no rows to miss.
    absent: Sequence[str]


def shortfall_of(api: TableApi, hierarchy: Schema, records: Sequence[Record]) -> Shortfall:
    """`hierarchy` has the tables that the instance itself lists."""
    is_listed_in_full = "sys_db_object" not in (*api.problems, *api.invalid)
    absent = api.invalid - {*hierarchy.tables, *_ON_EVERY_INSTANCE} if is_listed_in_full else set()
    # The Table API leaves out a field that the user may not read, which would pass for an empty script.
    unscripted = Counter(each.table for each in records if each.table in _SCRIPTED and "script" not in each.fields)
    incomplete = {table: f"access controls hid {count:,} of its scripts" for table, count in unscripted.items()}
    incomplete |= dict.fromkeys(api.invalid - absent, "the instance calls it invalid, though it may have rows (400)")
    if not api.sees_all_domains and (_DOMAINS in hierarchy.tables or not is_listed_in_full):
        incomplete[_DOMAINS] = "only the user's own domains were searched; add the role query_no_domain_table_api"
    return Shortfall(dict(sorted((incomplete | api.problems).items())), sorted(absent))
