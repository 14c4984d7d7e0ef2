"""What the platform does, stated once for both engines."""
