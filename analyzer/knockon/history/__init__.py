"""Recorded audit logs: verify, trace and learn."""
