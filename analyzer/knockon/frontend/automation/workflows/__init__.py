"""Legacy workflows, lowered to rules."""
