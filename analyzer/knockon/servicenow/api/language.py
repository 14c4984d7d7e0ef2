"""Entries for the parts of JavaScript and Java that the lowering does not work out. The simulator has an engine."""

from knockon.ir.expressions import Returns
from knockon.servicenow.api.entries import Basis, Effect, failing, functions_of, simulated, unknown

ENTRIES = [
    *functions_of(
        Basis.ARGUMENTS,
        Returns.NUMBER,
        simulated("Math", "pow sqrt log log10 exp trunc sign sin cos tan asin acos atan atan2")
        + simulated("Date", "parse UTC"),
    ),
    *functions_of(
        Basis.ARGUMENTS, Returns.BOOLEAN, simulated("", "isFinite Number.isInteger Number.isNaN Number.isFinite")
    ),
    *functions_of(
        Basis.ARGUMENTS,
        Returns.TEXT,
        simulated(
            "",
            """
            JSON.stringify JSON.encode String.fromCharCode encodeURI encodeURIComponent decodeURI decodeURIComponent
            escape unescape
            """,
        ),
    ),
    *failing(simulated("String", "fromCodePoint")),
    *(entry._replace(needs_a_list=True) for entry in simulated("Array", "from(list, ...)")),
    *(entry._replace(keeps_arguments=True) for entry in simulated("", "Map.* Set.*")),
    *unknown("", "console.* JSON.*"),
    *simulated(
        "",
        """
        Math.* Number.* String.*
        Error.* EvalError.* RangeError.* ReferenceError.* SyntaxError.* TypeError.* URIError.*
        """,
    ),
    *simulated("", "eval", Effect.EVALUATES),
    *unknown("", "Function", Effect.EVALUATES),
    *unknown(
        "Packages.java",
        """
        lang.String.* lang.StringBuffer.* lang.StringBuilder.* lang.Integer.* lang.Long.* lang.Math.* util.* text.*
        net.URLDecoder.* net.URLEncoder.*
        """,
    ),
]
