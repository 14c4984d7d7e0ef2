"""Formulas, the values of scripts as formulas, and the conversation with Z3."""
