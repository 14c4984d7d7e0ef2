"""Results as text, JSON and the other output formats."""
