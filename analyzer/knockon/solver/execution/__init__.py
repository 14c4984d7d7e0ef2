"""The symbolic run of statements, saves and tied rules."""
