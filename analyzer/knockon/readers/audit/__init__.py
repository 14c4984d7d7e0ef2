"""Audit logs: sys_audit exports, trajectories, snapshots and CascadeBench rows."""
