"""A flow on one of a world's tables."""

from tests.support.automation import changed, flow, step, update
from tests.support.worlds.dice import DECIMALS, NUMBERS, WORDS
from tests.support.worlds.queries import query


def random_flow(dice, table, others):
    trigger = dice.choice(["record_update", "record_create_or_update", "record_create_or_update"])
    steps = [each for _ in range(dice.randint(1, 2)) for each in _steps(dice, table, others)]
    condition = query(dice, changes=True) * dice.chance(0.6)
    head, *rest = flow(dice.fresh("Flow "), *steps, on=table, when=trigger, condition=condition)
    return [changed(head, run_as=dice.choice(["user", "system"])), *rest]


def _pill(field=""):
    return "{{Updated_1.current" + (field and f".{field}") + "}}"


def _values(dice):
    options = [
        f"u_stage={dice.choice(WORDS)}",
        f"u_tag={_pill(dice.choice(['u_stage', 'u_link.u_tag', 'u_size']))}{dice.choice(['', ' too'])}",
        f"u_size={dice.choice([*NUMBERS, _pill('u_score')])}",
        f"u_cost={dice.choice(DECIMALS)}",
        f"u_due={_pill('u_due')}",
        "u_flag=true",
    ]
    return "^".join(dice.sample(options, dice.randint(1, 2)))


def _steps(dice, table, others, depth=0):
    kind = dice.choice(["own"] + ["branch", "try", "parallel"] * (depth < 1) + ["create", "one", "each"] * bool(others))
    other, found, item = dice.choice(others or [table]), dice.fresh("found"), dice.fresh("each")
    match kind:
        case "own":
            return [update(_values(dice), _pill(), table)]
        case "branch":
            tests = [f"{_pill('u_size')}>{dice.choice(NUMBERS)}", f"{_pill('u_stage')}={dice.choice(WORDS)}"]
            then, otherwise = (_steps(dice, table, others, depth + 1) for _ in range(2))
            return [step("If", *then, condition=dice.choice(tests)), step("Else", *otherwise)]
        case "try":
            tried, caught = (_steps(dice, table, others, depth + 1) for _ in range(2))
            return [step("Try", *tried), step("Catch", *caught)]
        case "parallel":
            # Only one path saves the flow's own record, since the order of paths is not defined.
            made = [step("Create Record", table_name=other, values=_values(dice))] * bool(others)
            paths = (step("Parallel branch", *path) for path in (_steps(dice, table, others, depth + 1), made))
            return [step("Do the following in parallel", *paths)]
        case "create":
            return [step("Create Record", table_name=other, values=_values(dice))]
        case "one":
            lookup = step("Look Up Record", id=found, table=other, conditions=query(dice))
            return [lookup, update(_values(dice), "{{" + found + ".Record}}", other)]
    row = "{{" + item + ".item}}"
    visit = dice.choice([update(_values(dice), row, other)] * 3 + [step("Delete Record", record=row)])
    lookup = step("Look Up Records", id=found, table=other, conditions=query(dice))
    return [lookup, step("For Each", visit, id=item, items="{{" + found + ".Records}}")]
