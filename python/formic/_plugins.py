"""`--plugin`: a file of components."""

import importlib.util
import sys
import types
from pathlib import Path

from ._components import REGISTERED
from ._errors import InputError, traceback_of


def load(file: Path) -> None:
    """Runs `file` as a module, which can import its neighbours. Any failure is an `InputError`."""
    path = file.resolve()
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the plugin `{file}`: {error.strerror}; give the path of a Python file") from None
    # Last, so that a neighbour with the name of a standard module hides nothing.
    sys.path.append(str(path.parent))
    if any(getattr(module, "__dict__", {}).get("__file__") == str(path) for module in list(sys.modules.values())):
        return
    module, before = types.ModuleType(_module_name(path)), dict(REGISTERED)
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        # Not imported, since cached bytecode can miss an edit that was made within the same second.
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        raise InputError(f"cannot load the plugin `{file}`:\n{traceback_of(error).rstrip()}") from None
    if before == REGISTERED:
        raise InputError(f'the plugin `{file}` registers nothing; put `@formic.allocation("NAME")` above a class')


def _module_name(path: Path) -> str:
    """The name under which another plugin would import it, unless that means some other module."""
    name = path.stem if path.stem.isidentifier() else "plugin"
    while name in sys.modules or ((spec := importlib.util.find_spec(name)) and spec.origin != str(path)):
        name += "_"
    return name
