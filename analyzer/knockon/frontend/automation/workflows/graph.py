"""A workflow's activities, with its subflows inlined, as one graph of code."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.index import RecordIndex, StepTally
from knockon.frontend.automation.javascript import Lines, at
from knockon.frontend.automation.runs import Wait, step_key
from knockon.frontend.automation.workflows.activities import Behaviour, Place, behaviour_of
from knockon.frontend.automation.workflows.records import Activity, Exit, Workflow
from knockon.ir.source import Span
from knockon.runtime.limits import SIZE_WITH_SUBFLOWS


@dataclass(frozen=True, slots=True)
class Edge:
    test: str
    target: str


@dataclass(slots=True)
class Node:
    """An activity. One that waits or calls a subflow is two nodes: where it starts, and where it goes on."""

    span: Span
    kind: str = ""
    lines: Lines = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    # Where no edge is taken, the run is suspended here.
    wait: Wait | None = None


def after(key: str) -> str:
    return f"{key}/after"


class WorkflowGraph:
    def __init__(self, root: Workflow, workflows: Mapping[str, Workflow], index: RecordIndex, tally: StepTally) -> None:
        self.nodes: dict[str, Node] = {}
        self.inlined: set[str] = set()
        self._table = root.version.get("table")
        self._workflows, self._index, self._tally = workflows, index, tally
        self._add(root, "", (root.sys_id,))

    def waits(self) -> Iterator[Wait]:
        return (node.wait for node in self.nodes.values() if node.wait)

    @property
    def forks(self) -> bool:
        """Whether a run can be at two activities at once."""
        return any(len({edge.test for edge in node.edges}) < len(node.edges) for node in self.nodes.values())

    def reachable(self, start: str, *, avoiding: str = "") -> set[str]:
        """The nodes that a run can come to from here, however often it waits."""
        seen, pending = {start}, [start]
        while pending:
            key = pending.pop()
            node = self.nodes[key]
            following = [edge.target for edge in node.edges] + ([after(key)] if node.wait else [])
            fresh = set() if key == avoiding else set(following) - seen
            seen |= fresh
            pending.extend(fresh)
        return seen

    def running_order(self, starts: Iterable[str]) -> list[str]:
        """The nodes reached from these without waiting. An edge to an earlier one closes a loop."""
        finished: list[str] = []
        seen: set[str] = set()
        stack = [("", iter(starts))]
        while stack:
            key, targets = stack[-1]
            target = next((each for each in targets if each not in seen), None)
            if target is None:
                finished.append(key)
                stack.pop()
            else:
                seen.add(target)
                stack.append((target, self._targets(target)))
        return finished[-2::-1]

    def _targets(self, key: str) -> Iterator[str]:
        return (edge.target for edge in reversed(self.nodes[key].edges))

    def _add(self, workflow: Workflow, caller: str, callers: tuple[str, ...]) -> None:
        for sys_id, activity in workflow.activities.items():
            key, span = step_key(caller, sys_id), activity.span()
            edges = list(_edges(activity.exits, caller, workflow))
            subflow = self._subflow(activity, callers)
            behaviour = Behaviour() if subflow else self._behaviour(activity, key)
            self._tally.note(sys_id, not js.has_gap(behaviour.lines + (behaviour.wait.gate if behaviour.wait else [])))
            behaviour.lines[:0] = [] if caller else self._entering_stage(workflow, activity)
            if any(target not in workflow.activities for exit in activity.exits for target in exit.targets):
                behaviour.lines.extend(at(span, js.gap("leads to an activity that is not in the export") + ";"))
            if subflow:
                self.nodes[key] = Node(span, "", behaviour.lines, [Edge("true", step_key(key, subflow.start))])
                self.nodes[after(key)] = Node(span, edges=edges)
                self.inlined.add(subflow.sys_id)
                self._add(subflow, key, (*callers, subflow.sys_id))
            elif behaviour.wait:
                passing = [Edge(behaviour.passes, after(key))] if behaviour.passes else []
                self.nodes[key] = Node(span, activity.kind, behaviour.lines, passing, behaviour.wait)
                self.nodes[after(key)] = Node(span, edges=edges)
            elif activity.kind == "End" and caller:
                self.nodes[key] = Node(span, edges=[Edge("true", after(caller))])
            else:
                self.nodes[key] = Node(span, activity.kind, behaviour.lines, edges)

    def _entering_stage(self, workflow: Workflow, activity: Activity) -> Lines:
        name, sys_id = workflow.version.get("stage_field"), activity.record.get("stage")
        if not (name and sys_id):
            return []
        stage = self._index.get("wf_stage", sys_id)
        value = js.quote(stage.get("value")) if stage else js.gap("enters a stage that is not in the export")
        return at(activity.span(f"stage {stage.get('name') if stage else sys_id}"), js.assign("current", name, value))

    @property
    def _is_full(self) -> bool:
        return len(self.nodes) > SIZE_WITH_SUBFLOWS.most

    def _behaviour(self, activity: Activity, key: str) -> Behaviour:
        if activity.kind == "Workflow":
            reason = "runs a subflow that is not in the export, or calls itself"
            if self._is_full:
                reason = f"runs a subflow that was not followed: {SIZE_WITH_SUBFLOWS.refusal}"
            return Behaviour(at(activity.span(), js.gap(reason) + ";"))
        return behaviour_of(Place(activity, key, self._table, self._index))

    def _subflow(self, activity: Activity, callers: tuple[str, ...]) -> Workflow | None:
        if activity.kind != "Workflow" or self._is_full:
            return None
        # The setting names the workflow either directly or through a record that ties it to this activity.
        instance = self._index.get("wf_workflow_instance", activity.text("subflow"))
        subflow = self._workflows.get(instance.get("workflow") if instance else activity.text("subflow"))
        return subflow if subflow and subflow.start and subflow.sys_id not in callers else None


def _edges(exits: Iterable[Exit], caller: str, workflow: Workflow) -> Iterator[Edge]:
    tests = [(exit, "true" if exit.condition == "true" else js.inline(exit.condition)) for exit in exits]
    otherwise = "!" + js.any_of(test for exit, test in tests if not exit.is_else)
    for exit, test in tests:
        for target in exit.targets:
            if target in workflow.activities:
                yield Edge(otherwise if exit.is_else else test, step_key(caller, target))
