"""Why a rule did or did not fire."""

from knockon.api.inputs import Actions, actions_of, state_of
from knockon.api.loading import Paths, read_everything
from knockon.errors import InputError
from knockon.frontend.business_rules import is_active
from knockon.frontend.launches import for_actions
from knockon.ir.program import Program
from knockon.ir.source import RuleRef
from knockon.readers.suggestions import did_you_mean_title
from knockon.workbench.why import Answer, explain


def why(program: Program, name: str, actions: Actions, *, state: Paths = ()) -> list[Answer]:
    """For each rule with this name or sys_id, an answer for each action."""
    given, start, wanted = actions_of(program, actions), state_of(program, state), name.strip().lower()
    program = for_actions(program, given)
    own = [rule for rule in program.rules if not rule.step]
    if named := [rule for rule in own if wanted in (rule.name.lower(), rule.process.lower())]:
        return [answer for rule in named for answer in explain(program, rule, start, given)]
    records = (each for each in read_everything(program).records if not is_active(each))
    if inactive := [each for each in records if wanted and wanted in (each.get("name").strip().lower(), each.sys_id)]:
        refs = (RuleRef(each.get("name"), each.sys_id, each.path, each.line) for each in inactive)
        return [Answer(ref, 0, False, "inactive", ("It is not active.",)) for ref in refs]
    hint = did_you_mean_title(name, (rule.name for rule in own))
    raise InputError(f'The export has no rule called "{name}".{hint}')
