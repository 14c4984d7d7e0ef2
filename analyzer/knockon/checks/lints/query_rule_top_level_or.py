"""A query rule adds an encoded query that holds `^NQ`.

Why it matters: `^NQ` starts a separate query whose rows are added to the result. The conditions of the user's own
query and of other query rules do not bind it, so lists and lookups can return rows that they should not.

Example:

    rule "Own or public": before query on u_order
        script: current.addEncodedQuery('u_owner=' + gs.getUserID() + '^NQu_public=true');

Fix: Write the alternatives with `^OR` or `addOrCondition()`, which stay inside the rest of the query.

    rule "Own or public": before query on u_order
        script: current.addEncodedQuery('u_owner=' + gs.getUserID() + '^ORu_public=true');
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.expressions import CURRENT
from knockon.ir.findings import Severity
from knockon.ir.rules import Phase


def inspect(survey: Survey) -> Iterator[Hit]:
    if survey.phase is Phase.QUERY:
        for narrow, _, _ in survey.visits(st.Filter):
            if narrow.record == CURRENT and len(narrow.query.alternatives) > 1:
                message = f"^NQ in a query rule lets rows of {survey.table} past the query's other conditions."
                yield Hit(narrow.span, message, survey.table)


CHECK = Check("query-rule-top-level-or", Severity.ERROR, __doc__, inspect)
