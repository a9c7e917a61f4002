"""Keeps the garbage collector from traversing the items, which live until the process ends."""

import gc
import sys
from pathlib import PurePath


def freeze_heap() -> None:
    """Exempt all current objects from collection, unless pytest runs inside a program that will continue.

    pytest and the interpreter each make several full collections at exit. Call this only if no ordinary test
    has run in this process, or the warnings about its garbage would be lost.
    """
    program = PurePath(sys.argv[0] if sys.argv else "")
    if (program.parent.name if program.name == "__main__.py" else program.stem) == "pytest":
        gc.freeze()
