"""What a new instance does to tasks and incidents, which customers' exports leave out (P118 to P124).

The scripts are this project's own, written from the documented and observed behaviour.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from knockon.ir.rules import Phase

PRIORITY_LOOKUP = "Priority Lookup"


@dataclass(frozen=True, slots=True)
class BaseRule:
    # As on an instance. An export's rule of this name, on the table or a parent, replaces it.
    name: str
    phase: Phase
    order: int
    filter: str
    script: str
    on_insert: bool = True


def active_state_rules(close_states: Sequence[str]) -> list[BaseRule]:
    """P118"""
    closed = ",".join(close_states)
    name = "Task Active State Management"
    return [
        BaseRule(name, Phase.BEFORE, 50, f"stateVALCHANGES^stateIN{closed}^active=true", "current.active = false;"),
        BaseRule(
            name,
            Phase.BEFORE,
            50,
            "^OR".join(f"stateCHANGESFROM{state}" for state in close_states) + f"^stateNOT IN{closed}^active=false",
            "current.active = true;",
            on_insert=False,
        ),
    ]


# P119, P120: for tables without a `close_states` attribute.
TASK_RULES = (
    BaseRule("mark closed", Phase.BEFORE, 800, "stateVALCHANGES^stateIN3,4", "current.active = false;"),
    BaseRule("task closer", Phase.BEFORE, 900, "activeCHANGESTOfalse^stateNOT IN3,4", "current.state = 3;", False),
    BaseRule("task reopener", Phase.BEFORE, 900, "activeCHANGESTOtrue^stateIN3,4", "current.state = 1;", False),
)

INCIDENT_RULES = (
    # P121
    BaseRule(
        "Copy State to Incident State",
        Phase.BEFORE,
        40,
        "stateVALCHANGES^NQincident_stateVALCHANGES",
        """\
var onlyIncidentState = current.operation() == 'insert' ? current.state == 1 : !current.state.changes();
if (onlyIncidentState && !current.incident_state.nil()) current.state = current.incident_state;
else current.incident_state = current.state;""",
    ),
    # P122
    BaseRule(
        PRIORITY_LOOKUP,
        Phase.BEFORE_ENGINE,
        100,
        "impactVALCHANGES^ORurgencyVALCHANGES^impactIN1,2,3^urgencyIN1,2,3",
        "current.priority = Number(current.impact) + Number(current.urgency) - 1;",
    ),
    # P124. A hold reason of 1 is Awaiting Caller.
    BaseRule(
        "Update Child Incidents",
        Phase.AFTER,
        100,
        "stateCHANGESTO2^ORstateCHANGESTO6^NQstate=3^hold_reason!=1^ORhold_reasonISEMPTY^stateVALCHANGES^ORhold_reasonVALCHANGES",
        """\
var child = new GlideRecord('incident');
child.addQuery('parent_incident', current.getUniqueValue());
child.addQuery('state', 'NOT IN', '7,8');
child.query();
var reopens = previous.state == 6 && gs.hasRole('itil');
while (child.next()) {
    if (child.state == 6 && !reopens) continue;
    child.state = current.state;
    if (current.state == 3) child.hold_reason = current.hold_reason;
    if (current.state == 6) child.close_code = current.close_code;
    if (current.state == 6) child.close_notes = current.close_notes;
    child.update();
}""",
        on_insert=False,
    ),
)
