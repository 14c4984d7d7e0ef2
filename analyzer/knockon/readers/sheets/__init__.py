"""Lists as CSV or xlsx."""
