"""Looks for a witness by running the real scripts on variations of a seed."""
