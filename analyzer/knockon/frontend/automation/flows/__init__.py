"""Flow Designer's flows, lowered to rules."""
