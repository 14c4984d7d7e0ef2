"""Invariants on text and dates are proved of a rule that guards them, and broken past one that nearly does."""

import pytest

from knockon import check
from tests.support.build import program, rule, table

LEAVE = table("u_leave", u_mail="string", u_start="glide_date_time", u_end="glide_date_time")
MAIL = "current.u_mail.toString()"
START, END = (f"new GlideDateTime(current.{name})" for name in ("u_start", "u_end"))
SPAN = f"current.u_start && current.u_end && {END}.getNumericValue() - {START}.getNumericValue()"
# What must hold, a test that refuses all else, and one that lets something by. `filter:` marks an encoded query.
GUARDS = [
    ('r.u_mail contains "@"', f"{MAIL}.indexOf('@') < 0", f"{MAIL} && {MAIL}.indexOf('@') < 0"),
    ('r.u_mail does not contain "test"', "filter:u_mailLIKEtest", "filter:u_mailSTARTSWITHtest"),
    ('lower(r.u_mail) does not contain "test"', f"{MAIL}.toLowerCase().includes('test')", "filter:u_mailLIKEtest"),
    ('r.u_mail does not end with "Z"', f"{MAIL}.toLowerCase().endsWith('z')", f"{MAIL}.endsWith('z')"),
    ('lower(r.u_mail) contains "hr"', f"!{MAIL}.includes('HR')", f"!{MAIL}.includes('H')"),
    ('r.u_mail starts with "hr"', f"!{MAIL}.startsWith('hr.')", f"!{MAIL}.toLowerCase().startsWith('hr')"),
    ('r.u_mail ends with ".org"', f"!{MAIL}.endsWith('.org')", f"!{MAIL}.includes('.org')"),
    ("length(r.u_mail) <= 12", f"{MAIL}.length > 12", f"{MAIL}.length > 13"),
    (
        'weekday(r.u_start) not in ["Saturday", "Sunday"]',
        f"current.u_start && {START}.getDayOfWeekUTC() > 5",
        f"current.u_start && {START}.getDayOfWeekUTC() > 6",
    ),
    ("not (days_between(r.u_start, r.u_end) > 14)", f"{SPAN} > 14 * 86400000", f"{SPAN} >= 15 * 86400000"),
    ("not (hours_between(r.u_start, r.u_end) < 0)", f"{SPAN} < 0", f"{SPAN} < -1000"),
]


def verdict(tmp_path, claim, test):
    abort, query = "current.setAbortAction(true);", test.removeprefix("filter:")
    script, query = (abort, query) if query != test else (f"if ({test}) {abort}", "")
    (path := tmp_path / "policy.inv").write_text(f'invariant "it": for r in u_leave: {claim}')
    built = program(LEAVE, rule("Guard", "u_leave", script, filter=query, on="insert update"))
    return check(built, invariants=path, workers=1).invariants[0].verdict


@pytest.mark.parametrize(("claim", "tight", "loose"), GUARDS, ids=[claim for claim, _, _ in GUARDS])
def test_a_guard_and_a_near_miss(tmp_path, claim, tight, loose):
    assert (verdict(tmp_path, claim, tight), verdict(tmp_path, claim, loose)) == ("holds", "violated")
