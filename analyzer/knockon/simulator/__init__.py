"""Runs a save on concrete records. The only package that imports quickjs."""
