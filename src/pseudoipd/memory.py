"""A small cache for results that are costly and often asked for again, as while a slider moves."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Result = TypeVar("Result")
_MOST_KEPT = 48


class Memory:
    """Starts afresh when full. Threads may compute a result twice, but never miss one."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}

    def recall(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        kept = self._kept
        if key not in kept:
            if len(kept) >= _MOST_KEPT:
                self._kept = kept = {}
            kept[key] = compute()
        return kept[key]
