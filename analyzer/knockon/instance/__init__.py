"""Read-only download from a live instance."""
