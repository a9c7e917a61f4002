"""Detects the plugins and conftest files that implement a hook, which some optimizations would bypass."""

from collections.abc import Iterable

import pluggy

_OWN_PACKAGES = frozenset({"_pytest", "pytest_jev", "xdist"})


def has_external_hook(hooks: pluggy.HookRelay, names: Iterable[str]) -> bool:
    """Return whether code outside pytest, xdist and this plugin implements one of the hooks `names`."""
    implementations = (each for name in names for each in getattr(hooks, name).get_hookimpls())
    return any(not is_own_module(each.function.__module__) for each in implementations)


def is_own_module(name: str | None) -> bool:
    # xdist runs its worker module from source, under the name `__channelexec__`.
    return (name or "").partition(".")[0] in _OWN_PACKAGES or name == "__channelexec__"
