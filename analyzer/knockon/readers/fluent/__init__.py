"""ServiceNow SDK projects, read and never executed."""
