"""Safe orders of actions, and the actions that reach a state."""
