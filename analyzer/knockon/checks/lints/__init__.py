"""The checks that need no solver, one to a module. A module's docstring is its manual page."""
