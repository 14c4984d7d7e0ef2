"""The seeded choices that the parts of one world share, and the values that they choose among."""

import random

WORDS = ("new", "open", "Open", "held", "done")
NUMBERS = ("0", "1", "2", "5", "10", "-3")
DATES = ("2024-12-31 23:59:59", "2025-01-15 12:00:00", "2025-03-01 08:30:00")
DECIMALS = ("0", "0.1", "0.2", "1.5", "2.25", "-0.75", "10")
VALUES = {
    "u_stage": WORDS,
    "u_tag": (*WORDS, " held ", "new,open", "7"),
    "u_size": NUMBERS,
    "u_score": NUMBERS,
    "u_cost": DECIMALS,
    "u_flag": ("0", "1"),
    "u_due": DATES,
    "u_day": ("2024-02-29", "2025-01-15", "2025-01-31"),
    "u_spent": ("1970-01-01 00:00:00", "1970-01-01 00:45:00", "1970-01-03 12:00:00"),
    "u_price": ("0", "0.125", "12.5", "1200"),
}
# Every row that a world starts with has it. One that a rule inserts does not.
VARIABLE = "variables.kind"
ZONES = ("US/Pacific", "Asia/Kolkata")
TEXTS, INTEGERS = ("u_stage", "u_tag"), ("u_size", "u_score")


class Dice(random.Random):
    names = 0

    def chance(self, odds):
        return self.random() < odds

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"
