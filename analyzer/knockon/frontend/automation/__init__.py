"""Workflows, flows and the other kinds of automation, lowered to ordinary rules."""
