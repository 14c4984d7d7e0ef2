"""A witness as a script that shows it on an instance."""
