"""Running out of memory or of stack, which says nothing about the input and so must never become a result."""

import errno

from knockon.runtime.process import is_own_process

OUT_OF_MEMORY = "the analysis ran out of memory"
# How ctypes, Z3 and the loader of libraries say it, inside errors of their own.
_WORDS_FOR_MEMORY = ("MemoryError", "out of memory", "failed to map segment")
_LIBXML2_NO_MEMORY = 2


class NeedsOwnProcess(BaseException):
    """A limit of the caller's process is too low, so the work is done again in a worker. No handler may stop this."""


def pass_on_exhaustion(fault: BaseException) -> None:
    """A handler that turns any fault into a gap or an open question calls this first."""
    if is_out_of_memory(fault):
        raise MemoryError from fault
    if is_out_of_callers_stack(fault):
        raise NeedsOwnProcess from fault


def is_out_of_memory(fault: BaseException) -> bool:
    if isinstance(fault, MemoryError) or (isinstance(fault, OSError) and fault.errno == errno.ENOMEM):
        return True
    if isinstance(fault, SystemError):
        return fault.__cause__ is not None and is_out_of_memory(fault.__cause__)
    if type(fault).__name__ == "XMLSyntaxError":
        return getattr(fault, "code", None) == _LIBXML2_NO_MEMORY
    return _is_from_library(fault) and any(words in str(fault) for words in _WORDS_FOR_MEMORY)


def is_out_of_callers_stack(fault: BaseException) -> bool:
    is_too_deep = isinstance(fault, RecursionError) or (_is_from_library(fault) and "RecursionError" in str(fault))
    return isinstance(fault, NeedsOwnProcess) or (is_too_deep and not is_own_process())


def _is_from_library(fault: BaseException) -> bool:
    """Other errors may quote the user's text, which can hold any words."""
    return isinstance(fault, ImportError) or type(fault).__module__.partition(".")[0] in ("ctypes", "z3")
