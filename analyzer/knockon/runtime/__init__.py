"""Worker processes, the cache, limits and whole-file writes."""
