"""Ties Kokkos, which starts at the first call, to the life of the process."""

import atexit
import os
import threading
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


_core.set_main_thread(threading.main_thread().ident or 0)
atexit.register(_core.shut_down)
os.register_at_fork(after_in_child=_core.after_fork)
