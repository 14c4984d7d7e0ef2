"""The errors that reach a user. Each message says what is wrong, where, and what to do."""


class KnockonError(Exception):
    """The job could not be done. The base of every error that knockon raises on purpose."""


class InputError(KnockonError):
    """A file, action, invariant or setting cannot be used as given."""


class IncompleteError(KnockonError):
    """The run was cut short, by a lack of memory or the death of a worker, so its result is not known."""
