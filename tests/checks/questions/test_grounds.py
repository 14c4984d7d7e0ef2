import knockon
from knockon.solver import terms
from tests.support.build import program, rule


def test_a_job_keeps_no_terms_that_would_hold_its_solver():
    terms.forget()
    at_start = dict(terms.shared)
    rules = [
        rule(kind, "u_claim", filter=f"u_size{test}", set=f"u_kind={kind}") for kind, test in (("a", ">5"), ("b", "<9"))
    ]
    assert knockon.check(program(*rules), workers=1).questions
    assert terms.shared == at_start
