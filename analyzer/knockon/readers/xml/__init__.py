"""Exports in XML: Studio files, update sets and lists."""
