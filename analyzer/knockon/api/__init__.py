"""The functions behind the public API and the command line. None of them prints or exits."""

from knockon.api.loading import load

__all__ = ["load"]
