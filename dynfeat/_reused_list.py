"""A list that is made once, so that `doc.words[i]` is quick, and that callers may change."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")

_CHANGES = (
    "append clear extend insert pop remove reverse sort __setitem__ __delitem__ __iadd__ __imul__"
)


class _Watched(list[Item]):
    changed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def _watching(name: str) -> Callable[..., object]:
    def change(self: _Watched[Any], *arguments: object, **keywords: object) -> object:
        self.changed = True
        return getattr(list, name)(self, *arguments, **keywords)

    return change


for _name in _CHANGES.split():
    setattr(_Watched, _name, _watching(_name))


class ReusedList(Generic[Item]):
    """Once a caller has changed the list, the next one gets a new list."""

    _items: _Watched[Item] | None = None

    def get(self, make: Callable[[], Iterable[Item]]) -> list[Item]:
        if self._items is None or self._items.changed:
            self._items = _Watched(make())
        return self._items

    def __reduce__(self) -> tuple[Any, ...]:
        return ReusedList, ()
