"""What a new instance holds before anyone changes it: its tables, and the rules that exports leave out."""

# The release whose documentation the rules follow.
RELEASE = "Australia"
# Stands for the file of a stock rule.
PATH = "<base behaviour>"
