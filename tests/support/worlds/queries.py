"""Encoded queries on a world's tables."""

from tests.support.worlds.dice import DATES, DECIMALS, INTEGERS, NUMBERS, TEXTS, VALUES, VARIABLE, WORDS


def term(dice, changes):
    text, number = dice.choice(TEXTS), dice.choice(INTEGERS)
    word, amount = dice.choice(WORDS), dice.choice(NUMBERS)
    terms = [
        f"{text}{dice.choice(['=', '!=', '!=', 'STARTSWITH', 'ENDSWITH', 'LIKE', 'NOT LIKE'])}{word}",
        f"{text}{dice.choice(['IN', 'NOT IN'])}{word},{dice.choice(WORDS)}",
        f"{number}{dice.choice(['=', '!=', '<', '<=', '>', '>='])}{amount}",
        f"{number}BETWEEN0@{amount}",
        f"{dice.choice([text, number, 'u_link', 'u_due'])}{dice.choice(['ISEMPTY', 'ISNOTEMPTY', 'ISNOTEMPTY'])}",
        f"u_flag{dice.choice(['=', '!='])}{dice.choice(['true', 'false'])}",
        f"u_due{dice.choice(['<', '>='])}{dice.choice(DATES)}",
        f"u_day{dice.choice(['<', '=', '>='])}{dice.choice(VALUES['u_day'])}",
        f"u_cost{dice.choice(['=', '!=', '<', '>='])}{dice.choice(DECIMALS)}",
        dice.choice([f"{VARIABLE}={word}", f"u_spent>{dice.choice(VALUES['u_spent'])}", "u_price>=12.5"]),
        f"u_link.{text}{dice.choice(['=', '!='])}{word}",
        dice.choice(["u_stageSAMEASu_tag", "u_stageNSAMEASu_tag", "u_sizeGT_FIELDu_score"]),
    ]
    changed = [f"{dice.choice([text, number])}VALCHANGES"] * 3 + [
        f"{text}{dice.choice(['CHANGESTO', 'CHANGESFROM'])}{word}"
    ]
    return dice.choice(terms + changed * changes)


def query(dice, changes=False):
    joined = term(dice, changes)
    while dice.chance(0.35):
        joined += dice.choice(["^", "^OR", "^OR", "^NQ" if changes else "^"]) + term(dice, changes)
    return joined
