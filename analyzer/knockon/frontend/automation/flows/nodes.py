"""A step being lowered, the place where it stands, and what a flow's steps share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows.permissions import Permissions
from knockon.frontend.automation.flows.pills import Outputs, Pills, Value, offering
from knockon.frontend.automation.flows.records import Flow, FlowStep
from knockon.frontend.automation.flows.variables import Slots
from knockon.frontend.automation.javascript import Lines, at
from knockon.frontend.automation.runs import Runs, Wait
from knockon.ir.source import Script


class Unmodelled(Exception):
    """Says why a step is a gap, as a clause that follows its label."""


@dataclass(slots=True)
class Build:
    """What the steps of one flow share, with those that it calls."""

    flows: Mapping[str, Flow]
    runs: Runs
    # An expression for the sys_id that the flow runs on.
    record_id: str
    # Whether two runs can wait on one record at the same time.
    overlaps: bool
    lower: Callable[[Sequence[FlowStep], "Place"], list["Node"]]
    # Of the steps lowered so far: how many there are, and whether one waits.
    size: int = 0
    has_waited: bool = False
    # How many of them may change a record or a variable, or let time pass.
    changes: int = 0
    inlined: set[str] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Call:
    """The flow itself, or one inlined call of a subflow or a custom action."""

    build: Build
    flow: Flow
    pills: Pills
    permissions: Permissions
    variables: Slots
    outputs: Slots
    # The sys_ids of this flow and of those that led to it.
    chain: tuple[str, ...]
    key: str = ""
    variable: str = "$flow"


@dataclass(frozen=True, slots=True)
class Place:
    call: Call
    in_loop: bool = False
    # Whether that loop is in this same call, for Exit Loop to leave.
    can_leave: bool = False
    # The statements that follow a step's failure, End Flow, and the suspension of the run.
    fail: str = "return;"
    end: str = "return;"
    pause: str = "return;"
    # The step whose answers the branches here stand for.
    deciding: "Node | None" = None
    # Whether the step's own setting to go on after a failure has been seen to.
    is_tolerated: bool = False


@dataclass(slots=True)
class Node:
    """The functions that lower a kind of step fill in what it does."""

    step: FlowStep
    place: Place
    key: str
    # The position in the whole flow, counted before the children.
    number: int
    # The variable of this step's own record; with a suffix, of its other results.
    variable: str
    # The step before it in its block.
    previous: "Node | None"
    lines: Lines = field(default_factory=list)
    outputs: Outputs = field(default_factory=offering)
    wait: Wait | None = None
    # For a wait: a test under which the run goes straight on, and what ends the step either way.
    passes: str = "false"
    ending: Lines = field(default_factory=list)
    # For a wait that can time out: what runs then, in place of its gate.
    overdue: Lines = field(default_factory=list)
    children: Sequence["Node"] = ()
    closing: Lines = field(default_factory=list)
    # Continues the block before it, so a run that resumes in that block passes it by.
    is_else: bool = False
    # What stands around the rest of the children when a run resumes among them.
    reopening: str = "{"
    reclosing: str = "}"
    # For a loop that then goes round again: the test for that, and what opens the loop.
    repeats: str = ""
    restarting: Lines = field(default_factory=list)
    # A run that resumes among its children ends with them.
    is_detached: bool = False
    # Its children are paths that run side by side.
    forks: bool = False

    @property
    def pills(self) -> Pills:
        return self.place.call.pills

    @property
    def tables(self) -> dict[str, str]:
        return self.pills.tables

    def emit(self, *texts: str) -> None:
        self.lines += at(self.step.span, *texts)

    def admit(self, reason: str) -> None:
        """Notes a gap, and goes on with the step."""
        self.emit(js.gap(f"has a step {self.step.label!r} that {reason}") + ";")

    def fail_if(self, test: str) -> None:
        if test != "false":
            self.emit(f"if ({test}) {self.place.fail}")

    def value(self, name: str, text: str) -> str:
        """The expression for a field's or a variable's value, which a script may compute."""
        if name in self.step.scripts:
            return self._computed(self.step.scripts[name])
        return self.pills.value(text).code if text != "fd-scripted" else js.gap(f"lacks the script for {name}")

    def input(self, name: str) -> str:
        script = self.step.script(name)
        return self._computed(script) if script else self.value(name, self.step.get(name))

    def _computed(self, script: Script) -> str:
        result = f"$scripted{len(self.lines)}"
        self.run_script(self.pills.scripted(script, result))
        return result

    def run_script(self, lines: Lines) -> None:
        """A script that throws is a step that fails."""
        span, fail = self.step.span, self.place.fail
        self.lines += (
            lines if fail == "return;" else [*at(span, "try {"), *lines, *at(span, f"}} catch ($error) {{ {fail} }}")]
        )

    def enclose(self, place: Place, steps: Sequence[FlowStep] | None = None) -> None:
        self.children = place.call.build.lower(self.step.children if steps is None else steps, place)
        self.closing = at(self.step.span, "}")

    def publish(self, outputs: Outputs) -> None:
        record = self.step.record
        name = f"step[{record.get('cid')}]" if record.get("cid") else record.get("ui_id")
        self.pills.sources |= {name: outputs, f"_{record.get('order')}": outputs}

    def rescope(self, change: Callable[[Value], Value]) -> None:
        """Changes what the steps inside this one offer to those after it."""

        def changed(outputs: Outputs) -> Outputs:
            return lambda name: (value := outputs(name)) and change(value)

        for node in self.walk():
            if node is not self and node.pills is self.pills:
                node.outputs = changed(node.outputs)
                node.publish(node.outputs)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def waits(self) -> list[Wait]:
        return [node.wait for node in self.walk() if node.wait]

    @property
    def own_lines(self) -> Lines:
        wait = self.wait
        waiting = wait.gate + self.overdue + at(wait.span, self.passes, wait.subject) if wait else []
        if self.children and self.waits:
            waiting += at(self.step.span, self.reclosing) + self.restarting
        return self.lines + waiting + self.ending + self.closing
