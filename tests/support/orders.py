"""A small order desk, with rules whose findings are known."""

from tests.support.build import rule, table

TABLES = [
    *table("u_customer", u_name={"display": True}, u_tier="string"),
    *table("u_order", u_status="string", u_note="string", u_total="integer", u_buyer="-> u_customer"),
]
REVIEW = rule("Review", "u_order", filter="u_total>1000", set="u_status=review")
APPROVE = rule("Approve", "u_order", filter="u_total<=1000", set="u_status=approved")
# At 1001 and above it disagrees with REVIEW, and the two are tied.
APPROVE_MORE = rule("Approve", "u_order", filter="u_total<=2000", set="u_status=approved")
PROMOTE = rule(
    "Promote",
    "u_order",
    "var buyer = new GlideRecord('u_customer');\n"
    "if (buyer.get(current.getValue('u_buyer'))) { buyer.u_tier = 'gold'; buyer.update(); }",
    when="after",
    filter="u_status=approved",
)
GREET = rule("Greet", "u_customer", "current.u_name = 'Dear ' + current.u_name;", filter="u_tier=gold")
NEVER_LOST = 'invariant "never lost": for o in u_order: o.u_status != "lost"\n'
REFUSE_LOST = rule("Guard", "u_order", on="insert,update", filter="u_status=lost", abort=True, order=900)


def too_late(before="", name="Too late"):
    """A rule with a `lost-write` finding."""
    return rule(name, "u_order", f"{before}current.u_note = 'seen';", when="after")
