"""Plays a save through with real values, running its scripts in QuickJS."""
