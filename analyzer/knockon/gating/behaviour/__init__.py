"""How the saves of two versions of a program end differently."""
