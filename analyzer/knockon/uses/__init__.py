"""Who names which table, field, choice, include, method, event or property."""
