"""Regression tests of rules: their file, their run and their report."""
