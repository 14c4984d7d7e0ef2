"""What the lint checks share: the flow of record state through a rule, and indexes of its code."""
