"""The platform's API: records, fields, queries, dates and `gs`."""
