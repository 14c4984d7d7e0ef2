"""Slips that lowering would fold away, found in the syntax tree and kept as remarks for lint."""
