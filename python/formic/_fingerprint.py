"""A hash of all the Python code and data that components can reach.

It is taken of what is loaded, and not of files, which a notebook lacks and an editor may have changed since. From a
class it follows methods, and from those the globals, closures and imports that they use.
"""

import copyreg
import dis
import functools
import gc
import hashlib
import importlib
import io
import json
import os
import sys
import types
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import _libraries
from ._components import REGISTERED

ATOMS = (type(None), bool, int, float, complex, str, type(Ellipsis))
# What Python notes in a class or module by itself: where it came from, and caches.
BOOKKEEPING = frozenset(
    "__builtins__ __cached__ __dict__ __doc__ __file__ __firstlineno__ __loader__ __module__ __name__ __package__ "
    "__path__ __slotnames__ __spec__ __warningregistry__ __weakref__ __annotations__ __annotate__ __annotate_func__ "
    "__annotations_cache__ __dataclass_fields__ __dataclass_params__ _abc_impl".split()
)


def fingerprint(used: list[tuple[str, str]], tune: str) -> str:
    """The hash of the components with these names, each with the JSON that chooses it, and of the files in `tune`."""
    parts: list[object] = [sys.version_info[:2]]
    for (kind, name), component in sorted(REGISTERED.items()):
        choices = [written for used_name, written in used if used_name == name]
        parts.extend([kind, name, _Walk(component.cls).hash(component.cls)] if choices else [])
        for written in choices:
            try:
                arguments = component.arguments(written if written.startswith("{") else "{}")
            except Exception:
                continue  # It is a mere namesake, or a name that tuning will try.
            parts.append(_Walk(component.cls, reads_files=True).hash(arguments))
    texts = sorted(set(_texts(json.loads(tune))))
    return digest([parts, [Path(text).read_bytes() for text in texts if os.path.isfile(text)]])[:16]


def digest(value: object) -> str:
    """The hash of a value and all that it can reach."""
    return _Walk().hash(value)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


class _Walk:
    """Hashes values by their contents, in an order that is the same in every process."""

    def __init__(self, cls: type | None = None, reads_files: bool = False, outer: "_Walk | None" = None) -> None:
        """A walk within an `outer` one only finds the order of a set."""
        self.cls, self.reads_files, self.outer = cls, reads_files, outer
        # A component that is installed is still the user's code.
        self.own_package = cls.__module__.partition(".")[0] if cls else None
        # Each with its number. Holding it keeps its id from being used again.
        self.seen: dict[int, tuple[int, object]] = {}

    def hash(self, value: Any) -> str:
        hasher, stack = hashlib.sha256(), [value]
        while stack:
            value = stack.pop()
            if type(value) in (bytes, bytearray):
                hasher.update(b"%d:" % len(value))
                hasher.update(value)
            elif type(value) in ATOMS:
                hasher.update(ascii([hex(value), 0] if type(value) is int else [value]).encode())
            elif id(value) in self.seen:
                hasher.update(b"<%d>" % self.seen[id(value)][0])
            elif self.outer and id(value) in self.outer.seen:
                hasher.update(b"^%d>" % self.outer.seen[id(value)][0])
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
        return package == "formic" or (package != self.own_package and _libraries.is_installed(package))

    def parts(self, value: Any) -> list[Any]:
        """What `value` is made of."""
        kind = type(value)
        if kind in (tuple, list):
            return list(value)
        if kind in (dict, types.MappingProxyType):
            return list(value.items())
        if issubclass(kind, set | frozenset):
            return [*self.in_order(value), *self.own_state(value)]
        if kind is types.CodeType:
            names = (value.co_names, value.co_varnames, value.co_freevars, value.co_argcount)
            return [value.co_code, value.co_consts, names, getattr(value, "co_exceptiontable", None)]
        if kind is types.FunctionType:
            return self.function_parts(value)
        if kind is types.MethodType:
            return [value.__func__, value.__self__]
        if issubclass(kind, types.ModuleType):
            return [_libraries.identity(value.__name__)] if self.is_library(value.__name__) else _namespace(vars(value))
        if issubclass(kind, type):
            # `make_dataclass` files its classes under `types`.
            is_made = value.__module__ == "types" and not hasattr(types, value.__name__)
            if self.is_library(value.__module__) and value is not self.cls and not is_made:
                return [value.__qualname__, _libraries.identity(str(value.__module__))]
            return [value.__name__, kind, value.__bases__, *_namespace(vars(value))]
        if issubclass(kind, property):
            return [value.fget, value.fset]
        if issubclass(kind, Path) and self.reads_files:
            return _contents(value)
        if value is getattr(sys.modules.get("numpy.random.mtrand"), "_rand", None):
            return []  # Seeded anew in each process, and held by each of SciPy's distributions.
        wrapped = _own_attributes(value).get("__wrapped__")
        if wrapped is not None and self.is_library(kind.__module__) and kind is not functools.partial:
            # A cache or a compiler around a function, whose own state changes from process to process.
            return [kind, wrapped]
        return [*_state(value), *self.own_state(value)]

    def own_state(self, value: object) -> list[Any]:
        """The class and the attributes of a user's object, which may leave some out when it is pickled."""
        return [] if self.is_library(type(value).__module__) else [type(value), _own_attributes(value)]

    def in_order(self, members: Any) -> list[Any]:
        """A set's members, by hashes that do not look into further sets of objects, since those may lead back."""
        if self.outer and not all(map(_is_constant, members)):
            return [len(members)]
        if all(type(member) in ATOMS for member in members):
            return sorted(members, key=ascii)
        return sorted(members, key=lambda member: _Walk(self.cls, outer=self).hash(member))

    def function_parts(self, function: types.FunctionType) -> list[Any]:
        closure = [gc.get_referents(cell) for cell in function.__closure__ or ()]
        module = str(function.__globals__.get("__name__"))
        if self.is_library(module):
            # A library's decorator holds the user's function. Beside its registry, `singledispatch` holds a cache.
            closure = vars(function).get("registry", closure)
            return [function.__qualname__, _libraries.identity(module), closure, vars(function).get("__wrapped__")]
        parts: list[Any] = [function.__code__, function.__defaults__, function.__kwdefaults__, closure, vars(function)]
        codes = [function.__code__]
        for code in codes:
            codes.extend(constant for constant in code.co_consts if isinstance(constant, types.CodeType))
            steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
            parts.extend(self.used_by(steps, function.__globals__))
            parts.extend(_looked_up_by(code, steps, function.__globals__))
        return parts

    def used_by(self, steps: list[dis.Instruction], scope: dict[str, Any]) -> Iterator[object]:
        """The globals that `steps` read, and the modules that they import."""
        for position, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval not in BOOKKEEPING:
                value, after = scope.get(step.argval), position + 1
                # Of the user's module in `helpers.score`, only that part counts.
                while (
                    type(value) is types.ModuleType
                    and not self.is_library(value.__name__)
                    and steps[after].opname in ("LOAD_ATTR", "LOAD_METHOD")
                    and steps[after].argval in vars(value)
                ):
                    value, after = vars(value)[steps[after].argval], after + 1
                yield value
            elif step.opname == "IMPORT_NAME":
                level, names = (steps[position - back].argval for back in (2, 1))
                # If this fails, so will the run, should it get there.
                with suppress(Exception):
                    module = importlib.__import__(step.argval, scope, None, names or (), level)
                    yield [getattr(module, name) for name in names] if names else module


def _looked_up_by(code: types.CodeType, steps: list[dis.Instruction], scope: dict[str, Any]) -> Iterator[object]:
    """All that `code` may reach by a name that it works out while it runs."""
    names = set(code.co_names)
    if "propose" in names:
        yield [(name, one.cls) for (kind, name), one in sorted(REGISTERED.items()) if kind == "allocation"]
    globals_read = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    if {"globals", "eval", "exec"} & set(globals_read) or "__subclasses__" in names:
        yield [(name, value) for name, value in _namespace(scope) if callable(value) or type(value) in ATOMS]
    if names & {"import_module", "__import__"}:
        yield [file.read_bytes() for file in sorted(Path(scope.get("__file__", "here")).parent.glob("*.py"))]
    if names & {"environ", "getenv"}:
        texts = [*code.co_consts, *map(scope.get, globals_read)]
        yield [os.environ.get(text) for text in texts if type(text) is str and text.isidentifier()]
    if "argv" in names:
        yield sys.argv[1:]


def _is_constant(value: Any) -> bool:
    return type(value) in ATOMS or (type(value) in (tuple, frozenset) and all(map(_is_constant, value)))


def _namespace(names: Any) -> list[Any]:
    return [(name, names[name]) for name in sorted(names) if name not in BOOKKEEPING]


def _contents(path: Path) -> list[Any]:
    """The bytes of a file, or of those in a folder. One that holds the current folder would hold the results too."""
    is_input_folder = path.is_dir() and not Path.cwd().is_relative_to(path.resolve())
    files = sorted(path.rglob("*")) if is_input_folder else [path]
    return [(str(file), file.read_bytes()) for file in files if file.is_file()]


def _own_attributes(value: object) -> Any:
    try:
        return object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}


def _state(value: Any) -> list[Any]:
    """What pickling would keep of any other object, or else the objects that it holds."""
    if issubclass(type(value), io.IOBase):
        return [type(value), value.getvalue() if type(value) in (io.BytesIO, io.StringIO) and not value.closed else 0]
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:
        reduced = ""
    if isinstance(reduced, str):
        return [type(value), reduced, *(held for held in gc.get_referents(value) if type(held) is not types.ModuleType)]
    parts: Any = reduced
    return [list(part) if issubclass(type(part), Iterator) else part for part in parts]
