"""The defaults taken where nobody knows what the platform does. A result that rests on one names it."""

ASSUMPTIONS = {
    "P5": "Tied rules, engines and async jobs may run in any order.",
    "P7": "Rules of a table and of its parents form one list, sorted by order.",
    "P11": "A change to current in an after rule is seen by later rules, and lost unless saved.",
    "P13": "Async rules and events run after the whole synchronous cascade, on the reloaded record.",
    "P15": "An aborted save queues no async rule.",
    "P17": "A condition is tested when its rule's turn comes.",
    "P20": "Set field values runs before the rule's script.",
    "P21": "A script runs whether or not Advanced is ticked.",
    "P27": "An update that changes nothing still runs its rules.",
    "P31": "On insert, previous is empty and every filled field has changed.",
    "P34": "A journal field has changed when an entry is being added.",
    "P35": "A write through another GlideRecord has its own previous, and saves only the fields that it changed.",
    "P41": "A rule already running on a record is not entered again for that record.",
    "P46": "After an abort, later before rules run; the write and the after rules do not.",
    "P51": "A refused nested save leaves the outer save alone.",
    "P58": "Bulk updates, bulk deletes and cascaded deletes run rules row by row.",
    "P63": "Clearing a reference to a deleted row runs no rule.",
    "P76": "In a rule's filter, !=, NOT IN and NOT LIKE match an empty field.",
    "P84": "A field is falsy when empty or false, == compares values, and a numeric field is a number in arithmetic.",
    "P91": "Assigning '', null or 'NULL' clears a field.",
    "P109": "An uncaught exception ends that script only.",
}


def describe(key: str) -> str:
    return f"{ASSUMPTIONS[key]} ({key})"
