from knockon.analysis.walk import ForwardWalk
from knockon.ir import statements as st
from knockon.ir.expressions import Const, Var
from knockon.ir.source import Span

HERE = Span()


class Assigned(ForwardWalk):
    """The variables that some path has assigned. One that copies another needs that one first."""

    steps = 0

    def join(self, first, second):
        return first | second

    def split(self, branch, state):
        return (None if branch.test == Const(False) else state), state

    def apply(self, statement, state):
        self.steps += 1
        is_ready = not isinstance(statement.value, Var) or statement.value.name in state
        return state | {statement.variable} if is_ready else state


def assign(name, source=""):
    return st.Assign(name, Var(source) if source else Const(1), HERE)


def maybe(*body, test=None):
    return st.If(test or Var("?"), body, (), HERE)


def leave(label):
    return st.Leave(label, HERE)


def test_a_jump_joins_at_the_end_of_its_block_and_an_uncaught_throw_nowhere():
    body = maybe(assign("a"), leave("out"), assign("dead")), maybe(assign("b"), leave(st.THROWN)), assign("c")
    assert Assigned().walk((st.Block("out", body, HERE),), frozenset()) == {"a", "c"}


def test_a_branch_that_cannot_be_taken_is_not_entered():
    assert Assigned().walk((maybe(assign("a"), test=Const(False)),), frozenset()) == frozenset()


def test_a_loop_is_repeated_until_nothing_changes_and_ends_only_by_a_jump():
    chain = assign("c", "b"), assign("b", "a"), assign("a")
    assert Assigned().walk((st.Loop("loop", (maybe(leave("loop")), *chain), HERE),), frozenset()) == {"a", "b", "c"}
    assert Assigned().walk((st.Loop("loop", chain, HERE),), frozenset()) is None


def test_nested_loops_do_not_multiply_their_passes():
    body = ()
    for depth in range(20):
        body = (st.Loop(f"loop {depth}", (maybe(leave(f"loop {depth}")), assign(f"v{depth}"), *body), HERE),)
    walk = Assigned()
    assert len(walk.walk(body, frozenset())) == 20
    assert walk.steps < 20 * 20
