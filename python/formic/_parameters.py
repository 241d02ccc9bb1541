"""The fields of a dataclass as the parameters of a component."""

import ast
import dataclasses
import inspect
import json
import math
import textwrap
import typing
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Annotated, Any

import msgspec

from . import _native
from ._errors import InputError, summary

Positive = Annotated[float, msgspec.Meta(gt=0)]
"""A number above 0."""
NonNegative = Annotated[float, msgspec.Meta(ge=0)]
"""A number of 0 or more."""
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
"""A number from 0 to 1."""
Count = Annotated[int, msgspec.Meta(ge=1, le=1_000_000_000)]
"""A whole number from 1 to a billion."""


class ParameterError(Exception):
    """What is wrong with the value of the parameter `key`."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


@dataclasses.dataclass
class Parameter:
    """A field that the constructor takes."""

    name: str
    type: Any
    schema: dict[str, Any]
    endless: float | None = None
    """A default that is not finite. No file can give that, so it is written as null."""

    def read(self, value: object) -> Any:
        """`value` as this parameter's type. Like one in Rust, a whole number may be written as 1e3."""
        if value is None and self.endless is not None:
            return self.endless
        try:
            converted = _convert(value, self.type)
        except msgspec.ValidationError:
            if isinstance(value, float) and value.is_integer():
                return self.read(int(value))
            expected = _native.describe_values(json.dumps(self.schema))
            raise ParameterError(self.name, f"`{self.name}` must be {expected}, but is {json.dumps(value)}") from None
        for key in _dropped_keys(value, converted):
            raise ParameterError(self.name, f"`{self.name}` has no key `{key}`; check its spelling")
        return converted

    def write(self, value: object) -> Any:
        """The reverse of `read`."""
        return None if isinstance(value, float) and value == self.endless else _plain(value)


def _dropped_keys(given: object, kept: Any) -> Iterator[str]:
    """Those that a dataclass within a parameter does not know."""
    if isinstance(given, dict) and dataclasses.is_dataclass(kept):
        for key, value in given.items():
            yield from _dropped_keys(value, getattr(kept, key)) if hasattr(kept, key) else [key]
    elif isinstance(given, list | dict) and isinstance(kept, list | tuple | dict):
        for pair in zip(*(one.values() if isinstance(one, dict) else one for one in (given, kept)), strict=False):
            yield from _dropped_keys(*pair)


def _convert(value: object, hint: Any) -> Any:
    def decode(wanted: type, value: object) -> object:
        if wanted is Path and isinstance(value, str):
            return Path(value)
        raise TypeError(wanted)

    return msgspec.convert(value, hint, dec_hook=decode, str_keys=True)


def _plain(value: object) -> Any:
    """A value as an experiment file would have it."""

    def encode(value: object) -> object:
        return str(value) if isinstance(value, Path) else value.tolist()  # type: ignore[attr-defined]

    return msgspec.to_builtins(
        value, enc_hook=encode, str_keys=True, order="deterministic" if isinstance(value, set | frozenset) else None
    )


def _schema_of(hint: Any) -> dict[str, Any]:
    """A JSON Schema without references, as the catalogue has them."""

    def other(wanted: type) -> dict[str, Any]:
        if wanted is Path:
            return {"type": "string"}
        raise NotImplementedError

    def inline(node: Any) -> Any:
        if isinstance(node, dict):
            return inline(parts[node["$ref"]]) if "$ref" in node else {key: inline(node[key]) for key in node}
        return [inline(item) for item in node] if isinstance(node, list) else node

    (top,), parts = msgspec.json.schema_components([hint], schema_hook=other, ref_template="{name}")
    return dict(inline(top))


def _docstrings(cls: type) -> dict[str, str]:
    """The string below each field, where the source is at hand."""
    found = {}
    for base in reversed(cls.__mro__):
        try:
            body = ast.parse(textwrap.dedent(inspect.getsource(base))).body[0]
        except (OSError, TypeError, SyntaxError):
            continue
        for pair in pairwise(getattr(body, "body", [])):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[name] = inspect.cleandoc(text)
    return found


def _parameters(cls: type) -> list[Parameter]:
    # The fields are part of the key, since `@dataclass` may be applied after the class is registered.
    return _read_fields(cls, dataclasses.fields(cls))


@lru_cache(maxsize=256)
def _read_fields(cls: type, fields: tuple[dataclasses.Field[Any], ...]) -> list[Parameter]:
    for name, field in getattr(cls, "__dataclass_fields__", {}).items():
        if name == "type" or "InitVar" in repr(field.type):
            raise InputError(f"`{name}` of `{cls.__name__}` cannot be a parameter; make it a plain field, not `type`")
    parameters, docstrings = [], _docstrings(cls)
    for field in (field for field in fields if field.init):
        try:
            parameter = _read_field(cls, field)
        except (TypeError, NameError, ValueError, AttributeError, RecursionError, msgspec.MsgspecError) as error:
            raise InputError(
                f"the field `{field.name}` of `{cls.__name__}` has a type or a default that an experiment file cannot "
                f"give ({error}); change that or, if it is state and no parameter, declare it with `field(init=False)`"
            ) from None
        if field.name in docstrings:
            parameter.schema["description"] = docstrings[field.name]
        parameters.append(parameter)
    return parameters


def _read_field(cls: type, field: dataclasses.Field[Any]) -> Parameter:
    # One at a time, since the type of a field that is state need not be known when the program runs.
    owner = next(base for base in cls.__mro__ if field.name in inspect.get_annotations(base))
    alone = type("Field", (), {"__annotations__": {"it": field.type}, "__module__": owner.__module__})
    hint = typing.get_type_hints(alone, include_extras=True)["it"]
    parameter = Parameter(field.name, hint, _schema_of(hint))

    # A subclass that is no dataclass itself may give a field another default.
    plain_bases = takewhile(lambda base: "__dataclass_fields__" not in vars(base), cls.__mro__)
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    default = next((vars(base)[field.name] for base in plain_bases if field.name in vars(base)), default)
    if isinstance(default, float) and math.isinf(default):
        parameter.endless, parameter.schema["default"] = default, None
    elif default is not dataclasses.MISSING:
        parameter.schema["default"] = _plain(default)
        _convert(json.loads(json.dumps(parameter.schema["default"], allow_nan=False)), hint)
    return parameter


def schema(cls: type) -> dict[str, Any]:
    """The part of a component's JSON Schema that follows from its fields."""
    parameters = _parameters(cls)
    required = [one.name for one in parameters if "default" not in one.schema]
    part: dict[str, Any] = {"properties": {one.name: one.schema for one in parameters}}
    # A dataclass without a docstring is given its signature as one.
    if (cls.__doc__ or "").startswith(f"{cls.__name__}("):
        part["description"] = ""
    return part | ({"required": required} if required else {})


def arguments(cls: type, text: str) -> dict[str, Any]:
    """A fresh value for every parameter, from the JSON of those that are given."""
    given, values = json.loads(text), {}
    for one in _parameters(cls):
        if one.name not in given and "default" not in one.schema:
            raise ParameterError("type", f"the parameter `{one.name}` has no default; give it a value")
        values[one.name] = one.read(given.get(one.name, one.schema.get("default")))
    return values


def configure(cls: type, text: str) -> str:
    """The JSON of every parameter. A `ValueError` of `__post_init__` refuses them before anything runs."""
    values = arguments(cls, text)
    filled = json.dumps({one.name: one.write(values[one.name]) for one in _parameters(cls)})
    try:
        cls(**values)
    except ValueError as error:
        raise ParameterError("type", f"`{cls.__name__}` refuses these parameters: {summary(error)}") from error
    except Exception:
        pass  # Any other is a fault of the class, which its first run raises with the traceback.
    return filled


def written(instance: Any) -> dict[str, Any]:
    """The parameters of an object, as an experiment file would have them."""
    return {one.name: one.write(getattr(instance, one.name)) for one in _parameters(instance.__class__)}
