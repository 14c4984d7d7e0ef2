"""Update sets as sets, and what a change removes that is still used."""
