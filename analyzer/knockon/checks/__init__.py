"""One module a finding. Its docstring is its manual page."""
