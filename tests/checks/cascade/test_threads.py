from concurrent.futures import ThreadPoolExecutor

from knockon.frontend.invariants.parsing import parse_goal
from knockon.planning.reach import reach
from tests.support.library import STATE, before, found, library, parsed

RULES = (
    before("North", filter="u_days>7", set="u_desk=north"),
    before("South", filter="u_stage=out", set="u_desk=south"),
)


def conflicts():
    return found(*RULES)


def way_north():
    built = library(*RULES)
    goal = parse_goal('exists(l in u_loan where l.u_desk == "north")', built.schema)
    return reach(built, goal, parsed(built, ["update u_loan set u_days=?"]), STATE, 1).verdict


def test_questions_from_several_threads_get_their_own_answers():
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda question: question(), [conflicts, way_north] * 10))
    assert answers == [["write-conflict u_loan.u_desk error confirmed"], "reachable"] * 10
