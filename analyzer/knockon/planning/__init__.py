"""Searches over several actions, for `plan` and `reach`."""
