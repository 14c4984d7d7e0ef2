"""Writes test records as export files, and runs the command line on them."""

import json
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from click.testing import CliRunner

from knockon.cli import main
from tests.support.build import records_of


def _xml(record):
    def element(name, value):
        hints = (key.partition(".") for key, hint in record.hints.items() if hint)
        given = "".join(f" {key}={quoteattr(record.hints[f'{name}.{key}'])}" for of, _, key in hints if of == name)
        return f"<{name}{given}>{escape(value)}</{name}>\n"

    fields = "".join(element(name, value) for name, value in record.fields.items())
    return f'<record_update><{record.table} action="INSERT_OR_UPDATE">\n{fields}</{record.table}></record_update>'


def write_folder(folder, *parts):
    """A source-control folder that holds exactly these records."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob("*.xml"):
        old.unlink()
    for record in records_of(parts):
        (folder / f"{record.table}_{record.sys_id}.xml").write_text(_xml(record), encoding="utf-8")
    return str(folder)


def write_update_set(path, *parts):
    updates = (
        f"<sys_update_xml><name>{each.table}_{each.sys_id}</name><payload>{escape(_xml(each))}</payload></sys_update_xml>"
        for each in records_of(parts)
    )
    Path(path).write_text(f"<unload>{''.join(updates)}</unload>", encoding="utf-8")
    return str(path)


def run(*arguments):
    one_process = ["--workers", "1"] if arguments[0] in ("check", "gate", "test", "fix", "reproduce") else []
    return CliRunner().invoke(main, [*map(str, arguments), *one_process, "--no-cache"])


def run_json(*arguments):
    """The exit status and the document."""
    result = run(*arguments, "--format", "json")
    assert result.stdout, result.stderr
    return result.exit_code, json.loads(result.stdout)


def codes(findings):
    return sorted(finding["code"] for finding in findings if finding["severity"] != "note")
