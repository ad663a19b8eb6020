"""Dataclasses to and from the records that JSON holds."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any


@functools.cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(each.name for each in dataclasses.fields(kind))


@functools.cache
def _argument_names(kind: type) -> frozenset[str]:
    return frozenset(each.name for each in dataclasses.fields(kind) if each.init)


def arguments(kind: type, record: Mapping[str, Any]) -> dict[str, Any]:
    """What `record` gives to the dataclass `kind`. A null leaves a field at its default."""
    names = _argument_names(kind)
    return {name: value for name, value in record.items() if value is not None and name in names}


def record_of(instance: object) -> dict[str, Any]:
    """The fields by name. Unlike `dataclasses.asdict`, it copies none of them."""
    kind: type = type(instance)
    return {name: getattr(instance, name) for name in _field_names(kind)}
