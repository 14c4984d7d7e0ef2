"""Unique indexes, by which the database refuses a second record with the same values (P101)."""

import re
from collections.abc import Iterator

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.index import LAST_ORDER, ON_WRITE, RecordIndex
from knockon.frontend.automation.javascript import at, quote
from knockon.frontend.automation.runs import CURRENT_ID
from knockon.ir.rules import Phase, Rule, RuleKind, Trigger


def unique_indexes(index: RecordIndex) -> Iterator[Rule]:
    """An empty value equals no other. A field that the dictionary makes unique needs no rule."""
    for order, record in enumerate(sorted(index.all("sys_index"), key=lambda each: each.sys_id), LAST_ORDER):
        table, names = record.get("logical_table_name"), re.findall(r"\w+", record.get("col_name_string"), re.ASCII)
        is_declared = len(names) == 1 and index.schema.column(table, names[0]).unique
        if not (table and names and record.flag("unique_index")) or is_declared:
            continue
        source = index.source(record, RuleKind.UNIQUE_INDEX, name=f"Unique {' and '.join(names)} of {table}")
        condition = at(
            source.span,
            f"if ({js.any_of(js.element('current', name) + '.nil()' for name in names)}) return false;",
            js.open_record("$same", table),
            "$same.setWorkflow(false);",
            *(f"$same.addQuery({quote(name)}, current.getValue({quote(name)}));" for name in names),
            f'$same.addQuery("sys_id", "!=", {CURRENT_ID});',
            "$same.query();",
            "return $same.hasNext();",
        )
        message = quote(f"Another record has the same {' and '.join(names)}")
        yield source.rule(
            Trigger(table, Phase.BEFORE_LATE, ON_WRITE, order),
            at(source.span, f"gs.addErrorMessage({message});", "current.setAbortAction(true);"),
            filter="^OR".join(f"{name}VALCHANGES" for name in names),
            condition=condition,
        )
