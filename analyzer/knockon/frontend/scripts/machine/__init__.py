"""The state of a script that is being lowered: its values, its paths, and the code made so far."""
