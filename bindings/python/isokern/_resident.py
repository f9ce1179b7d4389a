"""What the classes that hold an object in a backend's memory share."""

from typing import NoReturn

from . import _core

#: `return commit[result, function, arguments]` ends a method that changes an object.
commit = _core.Commit()


class Uncopyable:
    """Holds an object in a backend's memory, which a shallow copy would share."""

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} lives in a backend's memory, and cannot be copied or pickled"
        )
