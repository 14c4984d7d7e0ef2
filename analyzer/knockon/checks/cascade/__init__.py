"""The checks that need the search. Each module holds a manual page, its claims and its wording."""
