"""Every file here lists its checks in `CHECKS`.

A file may also have `NO_CLAIM`, which maps a public name that sounds statistical to the reason why
it has no error rate to check.
"""

import pkgutil
from importlib import import_module


def _files():
    return [import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]


def all_checks():
    checks = [check for file in _files() for check in getattr(file, "CHECKS", ())]
    by_name = {check.name: check for check in checks}
    assert len(by_name) == len(checks), "Two checks share a name."
    return by_name


def names_without_claims():
    return {k: why for file in _files() for k, why in getattr(file, "NO_CLAIM", {}).items()}
