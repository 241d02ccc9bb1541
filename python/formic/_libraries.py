"""Installed libraries, whose code a fingerprint does not follow."""

import hashlib
import os
import site
import sys
import sysconfig
from functools import cache
from itertools import islice
from pathlib import Path

# A package of no more files may be the user's own, and be installed again and again under one version.
MAX_HASHED_FILES = 200


def _place(package: str) -> str:
    """The folder of a package that has been imported, or the file of a lone module."""
    names = vars(sys.modules[package]) if package in sys.modules else {}
    return str(next(iter(names.get("__path__") or ()), None) or names.get("__file__") or "")


@cache
def _folders() -> tuple[str, ...]:
    standard = (sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
    return tuple(
        os.path.join(folder, "") for folder in [*standard, *site.getsitepackages(), site.getusersitepackages()]
    )


def is_installed(package: str) -> bool:
    """Whether it comes with Python, or lies where `pip` puts packages."""
    return package != "__main__" and (package in sys.builtin_module_names or _place(package).startswith(_folders()))


def identity(module: str) -> str:
    """The name of a library's module, and what tells that release of it from others."""
    package = module.partition(".")[0]
    return module if package in sys.stdlib_module_names else f"{module} {_release(package)}"


@cache
def _release(package: str) -> str:
    place, version = Path(_place(package)), getattr(sys.modules.get(package), "__version__", None)
    files = sorted(islice(place.rglob("*.py"), MAX_HASHED_FILES + 1)) if place.name and place.is_dir() else [place]
    hasher = hashlib.sha256(str(version).encode())
    for file in files if len(files) <= MAX_HASHED_FILES else []:
        hasher.update(file.read_bytes() if file.is_file() else b"")
    return hasher.hexdigest()
