"""A hash of all the Python code and data that components can reach.

It is taken of what is loaded, and not of files, which a notebook lacks and an editor may have changed since. From a
class it follows methods, and from those the globals, closures and imports that they use. Installed libraries count by
their names and versions.
"""

import dis
import hashlib
import importlib
import json
import site
import sys
import sysconfig
import types
import weakref
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ._components import REGISTERED, Component

ATOMS = (type(None), bool, int, float, complex, str, type(Ellipsis))
# What Python notes in a class or module by itself: where it came from, and caches.
BOOKKEEPING = frozenset(
    "__builtins__ __cached__ __dict__ __doc__ __file__ __firstlineno__ __loader__ __module__ __name__ __package__ "
    "__path__ __slotnames__ __spec__ __warningregistry__ __weakref__ __annotations__ __annotate__ __annotate_func__ "
    "__annotations_cache__ __dataclass_fields__ __dataclass_params__ _abc_impl".split()
)

# For a component that changes its own globals, as by counting its calls: the hash after its runs, and that before.
_before_runs: dict[str, str] = {}
_in_use: weakref.WeakKeyDictionary[Component, str] = weakref.WeakKeyDictionary()


def fingerprint(used: list[tuple[Component, str]]) -> str:
    """The hash of these components, each with the JSON that chooses it, and of the files that parameters name."""
    parts = set()
    for component in {component for component, _ in used}:
        code = _code_of(component)
        _in_use[component] = _before_runs.get(code, code)
        parts.add(_in_use[component])
    for path in {path for component, written in used for path in _paths(component, written)}:
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        parts.add(_Walk().hash([(file.name, file.read_bytes()) for file in files if file.is_file()]))
    return _Walk().hash([sorted(parts), sys.version_info[:2]])[:16]


def after_runs() -> None:
    """Takes note of what the runs in this process have done to the state that was hashed before them."""
    while _in_use:
        component, before = _in_use.popitem()
        _before_runs.setdefault(_code_of(component), before)


def _code_of(component: Component) -> str:
    return _Walk(component.cls).hash([component.kind, component.name, component.cls])


def _paths(component: Component, written: str) -> Iterator[Path]:
    parameters = json.loads(written)
    try:
        values = list(component.arguments(written if isinstance(parameters, dict) else "{}").values())
    except Exception:
        return  # It was a mere namesake, or a value that tuning will try.
    while values:
        value = values.pop()
        if isinstance(value, Path):
            yield value
        elif isinstance(value, list | tuple | dict):
            values.extend(value.values() if isinstance(value, dict) else value)


@cache
def _library_folders() -> tuple[str, ...]:
    standard = (sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
    folders = [*standard, *site.getsitepackages(), site.getusersitepackages(), str(Path(__file__).parent)]
    return tuple(str(Path(folder) / "_")[:-1] for folder in folders)


class _Walk:
    """Hashes values by their contents, in an order that is the same in every process."""

    def __init__(self, cls: type | None = None) -> None:
        self.cls = cls
        # A component that is installed is still the user's code.
        self.own_package = cls.__module__.partition(".")[0] if cls else None
        # Each with its number. Holding it keeps its id from being used again.
        self.seen: dict[int, tuple[int, object]] = {}

    def hash(self, value: object) -> str:
        hasher, stack = hashlib.sha256(), [value]
        while stack:
            value = stack.pop()
            if type(value) in (bytes, bytearray):
                hasher.update(b"%d:" % len(value))  # type: ignore[arg-type]
                hasher.update(value)  # type: ignore[arg-type]
            elif type(value) in ATOMS:
                hasher.update(ascii(hex(value) if type(value) is int else [value]).encode())
            elif id(value) in self.seen:
                hasher.update(b"<%d>" % self.seen[id(value)][0])
            else:
                # Whether equal constants are one object depends on how they were compiled.
                if type(value) not in (tuple, frozenset, types.CodeType):
                    self.seen[id(value)] = (len(self.seen), value)
                parts = self.parts(value)
                hasher.update(f"{type(value).__qualname__}({len(parts)}".encode())
                stack.extend(reversed(parts))
        return hasher.hexdigest()

    def is_library(self, module_name: object) -> bool:
        package = str(module_name).partition(".")[0]
        if package == "formic" or package in sys.builtin_module_names:
            return True
        module = sys.modules.get(package)
        place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
        return package not in (self.own_package, "__main__") and str(place).startswith(_library_folders())

    def parts(self, value: Any) -> list[Any]:
        """What `value` is made of."""
        if type(value) in (tuple, list):
            return list(value)
        if type(value) in (dict, types.MappingProxyType):
            return list(value.items())
        if isinstance(value, set | frozenset):
            return sorted(self.apart(member) for member in value)
        if isinstance(value, types.CodeType):
            names = (value.co_names, value.co_varnames, value.co_freevars, value.co_argcount)
            return [value.co_code, value.co_consts, names, getattr(value, "co_exceptiontable", None)]
        if isinstance(value, types.FunctionType):
            return self.function_parts(value)
        if isinstance(value, types.MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, types.ModuleType):
            return _library(value.__name__) if self.is_library(value.__name__) else _namespace(value)
        if isinstance(value, type):
            if self.is_library(value.__module__) and value is not self.cls:
                return [value.__qualname__, *_library(value.__module__)]
            return [value.__name__, value.__bases__, *_namespace(value)]
        if isinstance(value, property):
            return [value.fget, value.fset]
        return _state(value)

    def apart(self, member: object) -> str:
        """The hash of a set's member, whichever others come before it."""
        walk = _Walk(self.cls)
        walk.seen = self.seen if type(member) in ATOMS else self.seen.copy()
        return walk.hash(member)

    def function_parts(self, function: types.FunctionType) -> list[Any]:
        closure = [_contents(cell) for cell in function.__closure__ or ()]
        module = function.__globals__.get("__name__")
        if self.is_library(module):
            # A library's decorator holds the user's function.
            return [function.__qualname__, *_library(str(module)), closure, getattr(function, "__wrapped__", None)]
        parts: list[Any] = [function.__code__, function.__defaults__, function.__kwdefaults__, closure, vars(function)]
        codes = [function.__code__]
        for code in codes:
            codes.extend(constant for constant in code.co_consts if isinstance(constant, types.CodeType))
            parts.extend(_used_by(code, function.__globals__))
            # It may name any other strategy.
            if "propose" in code.co_names:
                parts.extend((key, one.cls) for key, one in sorted(REGISTERED.items()) if one.kind == "allocation")
        return parts


def _used_by(code: types.CodeType, scope: dict[str, Any]) -> Iterator[object]:
    """The globals that `code` reads, and the modules that it imports."""
    instructions = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for position, step in enumerate(instructions):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval not in BOOKKEEPING:
            yield scope.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            level, names = (instructions[position - back].argval for back in (2, 1))
            try:
                yield importlib.__import__(step.argval, scope, None, names or (), level)
            except Exception:
                continue  # The run will meet this too, if it gets there.


def _library(module_name: str) -> list[Any]:
    package = sys.modules.get(module_name.partition(".")[0])
    return [module_name, str(getattr(package, "__dict__", {}).get("__version__"))]


def _namespace(owner: object) -> list[Any]:
    return sorted(((name, value) for name, value in vars(owner).items() if name not in BOOKKEEPING), key=lambda e: e[0])


def _contents(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _state(value: Any) -> list[Any]:
    """What pickling would keep of any other object. Of a lock or an open file, that is only its type."""
    wrapped = getattr(type(value), "__get__", None) and getattr(value, "__wrapped__", None)
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return [type(value), wrapped, getattr(value, "__dict__", None)]
    if isinstance(reduced, str):
        return [reduced, wrapped]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]
