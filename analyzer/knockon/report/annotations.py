"""GitHub Actions workflow commands, which put each finding beside its line in a pull request."""

from knockon.ir.findings import Report, Severity
from knockon.ir.source import Span
from knockon.report import wording
from knockon.report.behaviour import behaviour_blocks
from knockon.report.terminal import printable

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def report_annotations(report: Report) -> str:
    level = "notice" if report.verdict == "pass" else "error"
    lines = [_command(level, "verdict", wording.headline(report), Span())] if report.is_gate else []
    lines += (_command("error", "incomplete", reason, Span()) for reason in wording.shortfalls(report))
    lines += (_command("warning", "not applied", sentence, Span()) for sentence in report.deferred)
    lines += (
        _command("warning", "accepted", "\n".join(wording.acceptance_lines(each)), each.span)
        for each in report.accepted
    )
    lines += (
        _command(_COMMANDS[each.severity], each.code, "\n".join(wording.full_lines(each)), each.span)
        for each in report.findings
    )
    for block in behaviour_blocks(report):
        span = next((Span(rule.path, rule.line) for rule in block.rules), Span())
        lines.append(_command("notice", "behaviour change", "\n".join([block.headline, *block.lines()]), span))
    unknown = (result for result in report.invariants if result.verdict == "unknown")
    lines += (_command("warning", "invariant", wording.invariant_sentence(result), Span()) for result in unknown)
    summary = [wording.headline(report), *wording.caveats(report)]
    return "\n".join([*lines, _command("notice", "summary", "\n".join(summary), Span())])


def _command(name: str, title: str, message: str, span: Span) -> str:
    properties = {"file": span.path, "line": str(span.line)} if span.path else {}
    properties["title"] = f"knockon: {title}"
    listed = ",".join(
        f"{key}={_data(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    return f"::{name} {listed}::{_data(message)}"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")
