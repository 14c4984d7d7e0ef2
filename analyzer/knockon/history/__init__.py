"""Recorded audit logs: score predictions against them, trace their changes, and learn from them."""
