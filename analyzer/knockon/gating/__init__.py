"""What a change breaks, mends and does differently."""
