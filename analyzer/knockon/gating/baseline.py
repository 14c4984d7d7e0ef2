"""The file of findings that a team has accepted for now."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from knockon.errors import InputError
from knockon.ir.findings import Finding, Severity
from knockon.runtime.files import read_text, write_whole
from knockon.runtime.masking import current_mask

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Accepted:
    code: str
    severity: Severity
    message: str


def read_baseline(path: Path) -> dict[str, Accepted]:
    """By fingerprint."""
    remedy = f"Write it with `knockon check PATH --write-baseline {path}`."
    if not path.exists():
        raise InputError(f"{path}: the baseline does not exist. {remedy}")
    try:
        document = json.loads(read_text(path))
        if (version := document["format_version"]) != FORMAT_VERSION:
            raise InputError(
                f"{path}: the baseline has version {version!r}, and this knockon reads {FORMAT_VERSION}. {remedy}"
            )
        return {
            item["fingerprint"]: Accepted(str(item["code"]), Severity(item["severity"]), str(item.get("message", "")))
            for item in document["findings"]
        }
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: the baseline is not valid JSON ({error.msg}). {remedy}") from error
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not a knockon baseline. {remedy}") from error


def write_baseline(path: Path, findings: Iterable[Finding]) -> None:
    """Holds no path or line, so that the file changes only when the findings do."""
    hidden = current_mask().text
    entries = [
        {"fingerprint": each.fingerprint, "code": each.code, "severity": each.severity, "message": hidden(each.message)}
        for each in sorted(findings, key=lambda finding: (finding.code, finding.fingerprint))
    ]
    write_whole(path, json.dumps({"format_version": FORMAT_VERSION, "findings": entries}, indent=2) + "\n")
