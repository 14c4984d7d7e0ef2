"""The records that the SDK builds from each kind of declaration, with its option names and defaults (4.9.0)."""
