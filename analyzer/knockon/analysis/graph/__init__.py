"""Each rule's reads and writes, and what sets off what."""
