"""What follows a finding: tests, the reason that a rule did not fire, fixes, and scripts for an instance."""
