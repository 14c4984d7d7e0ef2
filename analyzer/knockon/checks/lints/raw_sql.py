"""A script sends SQL straight to the database.

Why it matters: it passes by rules, access control, auditing and the table hierarchy, and the platform may refuse it.

Example:

    rule "Purge": after delete on u_order
        script: gs.sql('DELETE FROM u_line WHERE u_order IS NULL');

Fix: Use `GlideRecord` or `GlideAggregate`.
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    return (
        Hit(call.span, "gs.sql() sends SQL straight to the database.") for call in survey.calls if call.name == "gs.sql"
    )


CHECK = Check("raw-sql", Severity.WARNING, __doc__, inspect)
