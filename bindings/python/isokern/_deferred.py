"""Results whose arrays stay in the backend's memory until one of them is asked for."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

Fields = dict[str, Any]
T = TypeVar("T", bound="Deferred")
U = TypeVar("U", bound="DeferredByField")

#: Held while anything is copied from a backend.
fetching = threading.RLock()


class Deferred:
    """The base of a frozen dataclass, none of whose fields has a default."""

    def _complete(self) -> Fields:
        with fetching:
            fields = self.__dict__
            if "_fetch" in fields:
                fields.update(fields["_fetch"]())
                del fields["_fetch"]
        return fields

    def __getstate__(self) -> Fields:
        return self._complete()

    if not TYPE_CHECKING:  # It would make every misspelt field pass.

        def __getattr__(self, name: str) -> object:
            if name in type(self).__dataclass_fields__ and name in self._complete():
                return self.__dict__[name]
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


def deferred(kind: type[T], fetch: Callable[[], Fields], **known: object) -> T:
    """A `kind` whose fields are `known`, and those that `fetch` gives at their first use."""
    result = object.__new__(kind)
    result.__dict__.update(known, _fetch=fetch)
    return result


class DeferredByField:
    """Likewise, but each field is made alone, by the method of its name in `_source`."""

    def _field(self, name: str) -> object:
        with fetching:
            fields = self.__dict__
            if name not in fields:
                fields[name] = getattr(fields["_source"], name)()
        return fields[name]

    def __getstate__(self) -> Fields:
        return {name: self._field(name) for name in type(self).__dict__["__dataclass_fields__"]}

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name in type(self).__dataclass_fields__ and "_source" in self.__dict__:
                return self._field(name)
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


def deferred_by_field(kind: type[U], source: object) -> U:
    result = object.__new__(kind)
    result.__dict__["_source"] = source
    return result
