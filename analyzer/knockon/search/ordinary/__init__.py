"""Looks for a witness that ordinary use can meet: a form's or a script's save, on rows that could be stored."""
