"""Registering classes as components."""

from __future__ import annotations

import sys

from . import _native
from ._errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Class = TypeVar("Class", bound=type)

REQUIRED_METHODS = {
    "queue": ("push", "pop"),
    "discovery": ("lookup",),
    "allocation": ("allocate",),
    "dispatcher": ("dispatch", "next_outcome", "cancel"),
}

REGISTERED: dict[tuple[str, str], Component] = {}


class Component:
    """A registered class, as the catalogue uses it. Parameters come and go as JSON."""

    def __init__(self, kind: str, name: str, cls: type) -> None:
        self.kind, self.name, self.cls = kind, name, cls

    def has_parameters(self) -> bool:
        """Without any, nothing that checks them needs to be imported."""
        return hasattr(self.cls, "__dataclass_fields__")

    def schema(self) -> str:
        """The JSON Schema of the parameters, with the documentation."""
        import json

        lines = (line.strip() for line in (self.cls.__doc__ or "").strip().splitlines())
        schema: dict[str, Any] = {"type": "object", "description": "\n".join(lines)}
        if self.has_parameters():
            from . import _parameters

            schema |= _parameters.schema(self.cls)
        return json.dumps(schema)

    def configure(self, given: str) -> str:
        """Checks the parameters, and fills in the defaults."""
        if not self.has_parameters():
            return given
        from . import _parameters

        return _parameters.configure(self.cls, given)

    def arguments(self, parameters: str) -> dict[str, Any]:
        """The parameters as values of their own types."""
        if not self.has_parameters():
            return {}
        from . import _parameters

        return _parameters.arguments(self.cls, parameters)

    def create(self, parameters: str) -> object:
        """The object for one run."""
        return self.cls(**self.arguments(parameters))

    def written(self, instance: object) -> dict[str, Any]:
        """What an experiment file would say to get objects like `instance`."""
        from copy import deepcopy

        from . import _parameters
        from ._fingerprint import digest

        parameters = _parameters.written(instance) if self.has_parameters() else {}
        if digest(self.cls(**{name: deepcopy(getattr(instance, name)) for name in parameters})) != digest(instance):
            raise InputError(
                f"this `{self.cls.__name__}` has values that do not follow from the fields of a dataclass, and each "
                f'run gets a new object; make them fields, and write {{"type": "{self.name}", ...}} with their values'
            )
        return {"type": self.name, **parameters}


def queue(name: str) -> Callable[[Class], Class]:
    """Registers a class with `push(task, context)` and `pop(context)` as a queue."""
    return _decorator("queue", name)


def discovery(name: str) -> Callable[[Class], Class]:
    """Registers a class with `lookup(task, context)` as a discovery."""
    return _decorator("discovery", name)


def allocation(name: str) -> Callable[[Class], Class]:
    """Registers a class with `allocate(round)` as an allocation strategy."""
    return _decorator("allocation", name)


def dispatcher(name: str) -> Callable[[Class], Class]:
    """Registers a class with `dispatch`, `next_outcome` and `cancel` as a dispatcher."""
    return _decorator("dispatcher", name)


def _decorator(kind: str, name: object) -> Callable[[Class], Class]:
    if not isinstance(name, str):
        raise InputError(f'`formic.{kind}` needs a name; write `@formic.{kind}("my-rule")`')
    if not (name.isascii() and name[:1].isalpha() and name.replace("-", "").replace("_", "").isalnum()):
        raise InputError(f"the name {name!r} must begin with a letter, and have only letters, digits, `-` and `_`")
    if (kind, name.lower()) == ("dispatcher", "process"):
        raise InputError("the dispatcher `process` is the one that `formic exec` supplies; choose another name")

    def register(cls: Class) -> Class:
        if not isinstance(cls, type):
            raise InputError(f"the {kind} `{name}` must be a class, so that each run can get a new object")
        for method in REQUIRED_METHODS[kind]:
            if not callable(getattr(cls, method, None)):
                raise InputError(f"the {kind} `{name}` has no method `{method}`; add it to `{cls.__name__}`")
        component = Component(kind, name, cls)
        _refuse_clash(component)
        component.schema()
        REGISTERED[kind, name] = component
        _native.load_component(kind, name, cls.__module__, component)
        return cls

    return register


def _refuse_clash(new: Component) -> None:
    """A definition that is run again, as in a notebook or a function, replaces the earlier one."""
    old = REGISTERED.get((new.kind, new.name))
    if old is None:
        return
    before, now = (f"{cls.__module__}.{cls.__qualname__}" for cls in (old.cls, new.cls))
    is_interactive = not hasattr(sys.modules.get(new.cls.__module__), "__file__")
    if before != now and "<locals>" not in now and not is_interactive:
        raise InputError(f"the {new.kind} name `{new.name}` is registered by both `{before}` and `{now}`; rename one")


def registered_as(value: object) -> Component | None:
    """The component that has `value` as its class, or as the class of its objects."""
    cls = value if isinstance(value, type) else type(value)
    return next((component for component in REGISTERED.values() if component.cls is cls), None)
