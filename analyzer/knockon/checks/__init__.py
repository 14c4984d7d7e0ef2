"""The findings. Each has a module, whose docstring `knockon explain` shows."""
