"""Judged checks as pytest tests."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_jev.api import AsyncJev, BlockedError, Finding, InputError, Jev, Judgement, Verdict

__version__ = "0.2.0"
__all__ = ["AsyncJev", "BlockedError", "Finding", "InputError", "Jev", "Judgement", "Verdict"]


def __getattr__(name: str) -> object:
    """Load the API on first use, because every pytest run imports this package."""
    if name not in __all__:
        raise AttributeError(name)
    from pytest_jev import api

    return getattr(api, name)
