"""Entries for GlideQuery, and for the Stream and the Optional that hold what it finds."""

from knockon.servicenow.api.entries import Effect, simulated

_TOTALS = "count|sum|min|max|avg"
_TEXT_OPERATORS = (
    "STARTSWITH|ENDSWITH|CONTAINS|DOES NOT CONTAIN|LIKE|NOT LIKE|INSTANCEOF|SAMEAS|NSAMEAS|GT_FIELD|LT_FIELD"
    "|GT_OR_EQUALS_FIELD|LT_OR_EQUALS_FIELD|DYNAMIC|EMPTYSTRING|ANYTHING|ON"
)
# What each operator of where() takes. Any other operator, spelling or value makes it throw.
OPERANDS = {
    **dict.fromkeys(("=", "!=", "<", "<=", ">", ">="), "value"),
    **dict.fromkeys(("IN", "NOT IN"), "list"),
    "BETWEEN": "pair",
    **dict.fromkeys(_TEXT_OPERATORS.split("|"), "text"),
}

ENTRIES = [
    *simulated("new", "GlideQuery(table?)"),
    *simulated(
        "GlideQuery",
        f"""
        where(field, operator?, value?) whereNull(field) whereNotNull(field)
        orWhere(field, operator?, value?) orWhereNull(field) orWhereNotNull(field) parse(table, query)
        orderBy(field) orderByDesc(field, total_of?) limit(count) disableWorkflow() disableAutoSysFields() forceUpdate()
        withAcls() groupBy(field, ...) aggregate(function={_TOTALS}, field?)
        having(function={_TOTALS}, field, operator, value)
        select(field?, ...) selectOne(field?, ...) get(sys_id, fields?) getBy(values, fields?) toGlideRecord()
        count() sum(field) min(field) max(field) avg(field)
        """,
    ),
    *simulated(
        "GlideQuery",
        """
        insert(values, fields?) update(values?, fields?, reason?) insertOrUpdate(values, fields?, reason?)
        updateMultiple(values) deleteMultiple() del()
        """,
        Effect.WRITES,
    ),
    *simulated(
        "Stream",
        """
        fromArray(list) map(action) flatMap(stream_action) filter(action) limit(count) chunk(count) forEach(action)
        reduce(action, value) some(action) every(action) find(action?) toArray(count)
        """,
    ),
    *simulated(
        "Optional",
        """
        of(value) empty(reason?) lazy(action) get() orElse(value) isPresent() isEmpty() ifPresent(action) map(action)
        flatMap(optional_action) filter(action)
        """,
    ),
]
