"""Finds the line of the user's program that led to a call."""

from __future__ import annotations

import os
import site
import sys
import sysconfig
import traceback
from functools import cache
from typing import NamedTuple

_OWN_CODE = os.path.dirname(os.path.dirname(__file__)) + os.sep, "<clarray"


class Caller(NamedTuple):
    file: str
    line: int
    stack_level: int
    """For `warnings.warn`, in the function that asked."""


@cache
def _library_code() -> tuple[str, ...]:
    folders = sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()
    return "<frozen", *(each + os.sep for each in folders if each != sys.prefix)


def users_line() -> Caller:
    """The innermost line outside installed libraries, or if all are inside, outside clarray."""
    in_library = None
    for level, (frame, line) in enumerate(traceback.walk_stack(sys._getframe(1)), 1):
        caller = Caller(frame.f_code.co_filename, line, level)
        if caller.file.startswith(_OWN_CODE):
            continue
        if caller.file.startswith(_library_code()):
            in_library = in_library or caller
        elif not caller.file.startswith(sysconfig.get_path("scripts")):
            return caller
    return in_library or caller
