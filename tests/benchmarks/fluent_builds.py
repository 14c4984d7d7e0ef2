"""Builds Fluent projects with the vendor's SDK, and compares what knockon reads from each source and from its XML.

python -m tests.benchmarks.fluent_builds --sdk FOLDER --builds FOLDER [PATH...]

The first folder is where `npm install @servicenow/sdk@4.9.0 typescript` was run. The second keeps the builds, so that
a project is built again only when its source changes. Our own projects are always taken, with those under each PATH,
such as a clone of ServiceNow/sdk-examples. A build needs no instance and no network.
"""

import argparse
import difflib
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from knockon.analysis.graph.dependencies import Graph
from knockon.frontend.automation.javascript import without_comments
from knockon.frontend.program import build_program
from knockon.ir.settings import Settings
from knockon.readers.exports import read_exports
from tests.support.folders import ROOT

OWN = (ROOT / "exports/fluent", ROOT / "tests/readers/fluent/every_api")
NOT_SOURCE = ("node_modules", "dist", "target")
# Records that give no rule, and are compared as they stand. The first two fields tell one from another.
OTHER_FIELDS = {
    "item_option_new": "name type question_text default_value mandatory read_only reference map_to_field field",
    "question_choice": "value text inactive order",
    "sys_script_client": "name table type field script active ui_type applies_extended",
    "sys_ui_policy": "short_description table conditions active on_load reverse_if_false inherit order run_scripts",
    "sys_ui_policy_action": "table field visible disabled mandatory cleared value_action",
}
# The SDK makes up the sys_id of a record that has no $id, and so does knockon.
MADE_UP_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


def projects_under(path):
    found = sorted(path.rglob("now.config.json"))
    return [each.parent for each in found if "node_modules" not in each.relative_to(path).parts]


def built(project, sdk, builds):
    """A copy of the project, with the keys and the XML that a build adds, and the SDK's complaint if it failed."""
    files = sorted(each for each in project.rglob("*") if each.is_file() and not set(each.parts) & set(NOT_SOURCE))
    digest = hashlib.sha256(b"".join(each.read_bytes() for each in files)).hexdigest()[:8]
    copy = builds / f"{project.name}-{digest}"
    outcome = copy / ".outcome"
    if not outcome.exists():
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(project, copy, ignore=shutil.ignore_patterns(*NOT_SOURCE))
        (copy / "node_modules").symlink_to(sdk.resolve() / "node_modules")
        # In test mode the SDK sends no telemetry.
        programs = f"{copy / 'node_modules/.bin'}{os.pathsep}{os.environ['PATH']}"
        environment = {"PATH": programs, "HOME": str(builds), "NODE_ENV": "test", "NO_COLOR": "1"}
        options = {"cwd": copy, "env": environment, "capture_output": True, "text": True}
        if "modulePaths" in json.loads((copy / "now.config.json").read_text()):
            # Such a project compiles its modules itself.
            subprocess.run(["tsc", "-b"], **options)
        done = subprocess.run(["now-sdk", "build"], **options)
        outcome.write_text(json.dumps([done.returncode, done.stdout + done.stderr]))
    status, said = json.loads(outcome.read_text())
    return copy, said if status else ""


def reading(path):
    """Everything that knockon takes from an export, as lines of text under a kind and a name."""
    export = read_exports([path])
    program = build_program(export.records, Settings(), export.gaps)
    graph, read = Graph(program), {}
    declared = {record.get("name") for record in export.records if record.table in ("sys_dictionary", "sys_choice")}
    for name in declared:
        read["table", name] = table_lines(program.schema.table(name))
    seen = Counter()
    for rule in (*program.rules, *program.scripts):
        is_empty = rule in program.scripts and not code_lines(rule.script) + code_lines(rule.condition)
        if rule.span.path.startswith(str(path)) and not is_empty:
            kind, name = str(rule.kind), f"{rule.name} on {rule.trigger.table}"
            seen[kind, name] += 1
            read[kind, f"{name} #{seen[kind, name]}"] = rule_lines(rule, graph if rule in program.rules else None)
    for include in program.includes:
        if include.script.path.startswith(str(path)):
            read["script include", include.name] = [include.scope, *code_lines(include.script)]
    for name, value in program.properties.items():
        read["property", name] = [value]
    for record in export.records:
        if record.table in OTHER_FIELDS:
            name = " ".join(map(record.get, OTHER_FIELDS[record.table].split()[:2]))
            lines = read.setdefault((record.table, name), [])
            lines[:] = sorted([*lines, repr([record.get(each).strip() for each in OTHER_FIELDS[record.table].split()])])
    for table, rows in program.data.items():
        if not rows:
            continue
        cells = (sorted(cell for cell in row.items() if cell[1] and not cell[0].startswith("sys_")) for row in rows)
        read["rows", table] = sorted(map(repr, cells))
    for gap in program.gaps:
        read["gap", gap.reason] = ["is reported"]
    return {key: [MADE_UP_ID.sub("ID", line) for line in lines] for key, lines in read.items()}


def table_lines(table):
    lines = [f"{name}: {getattr(table, name)}" for name in ("parent", "display_field", "number_prefix", "complete")]
    for name, column in sorted({**table.columns, **table.overrides}.items()):
        facts = (column.type, column.reference, column.on_delete, column.default, column.unique, column.label)
        lines += [f"{name}: {facts}", f"{name}: {sorted(map(repr, column.choices))} {column.inactive_choices}"]
    return lines


def rule_lines(rule, graph):
    trigger = rule.trigger
    lines = [
        f"{trigger.phase.name} {sorted(trigger.operations)} {trigger.order} {trigger.event} {trigger.inherited}",
        *(f"{name}: {getattr(rule, name)}" for name in ("scope", "filter", "roles", "template", "aborts")),
        f"entry point: {rule.entry_point}",
        *sorted({f"gap: {gap.reason}" for gap in rule.gaps}),
        *code_lines(rule.condition),
        *code_lines(rule.script),
    ]
    if graph:
        does = graph.accesses(rule)
        saves = sorted((save.table, save.operation) for save in does.saves)
        lines += [f"reads {sorted(does.reads)}", f"saves {saves}", f"{len(does.writes)} writes"]
    return lines


def code_lines(script):
    """The build compiles a module, which changes its layout and its quotes, and fills in empty scripts."""
    text = without_comments(script.text if script else "")
    lines = [re.sub(r"[\s;]", "", line.replace('"', "'")) for line in text.split("\n")]
    idle = "(functionexecuteRule(current,previous){})(current,previous)"
    return [] if "".join(lines) == idle else list(filter(None, lines))


def compare(copy, tally):
    source, xml = reading(copy), reading(copy / "dist/app")
    for key in sorted(source.keys() | xml.keys()):
        ours, theirs = source.get(key, []), xml.get(key, [])
        # The build may break a module's lines elsewhere.
        is_same = "".join(ours) == "".join(theirs)
        tally[key[0], "same" if is_same else "different"] += 1
        if not is_same:
            print(f"  {key[0]} {key[1]}: - source, + XML")
            for line in list(difflib.unified_diff(ours, theirs, n=0, lineterm=""))[2:]:
                print(f"    {line[:200]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sdk", type=Path, required=True)
    parser.add_argument("--builds", type=Path, required=True)
    parser.add_argument("paths", type=Path, nargs="*")
    arguments, tally, unbuilt = parser.parse_args(), Counter(), []
    projects = [*OWN, *(project for path in arguments.paths for project in projects_under(path))]
    for project in projects:
        copy, complaint = built(project, arguments.sdk, arguments.builds.resolve())
        print(project.name + (f": the SDK did not build it\n{complaint[-1500:]}" if complaint else ""), flush=True)
        if complaint:
            unbuilt.append(project)
        else:
            compare(copy, tally)
    print(f"\n{len(projects) - len(unbuilt)} of {len(projects)} projects built")
    for kind in sorted({kind for kind, _ in tally}):
        print(f"{kind:24}{tally[kind, 'same']:5} same{tally[kind, 'different']:5} different")
    return any(verdict == "different" for _, verdict in tally) or any(project in OWN for project in unbuilt)


if __name__ == "__main__":
    sys.exit(main())
