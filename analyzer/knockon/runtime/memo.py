"""Methods that work each answer out once."""

from collections.abc import Callable
from functools import cache, cached_property, partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def memoized(
    method: Callable[Concatenate[Any, Arguments], Answer],
) -> "cached_property[Callable[Arguments, Answer]]":
    """The answers go with the object, and asking again runs no Python code. Pickle cannot copy them."""

    @wraps(method)
    def bound(self: object) -> Any:
        return cache(partial(method, self))

    return cached_property(bound)
