"""Reads each file format into records, without interpreting them."""
