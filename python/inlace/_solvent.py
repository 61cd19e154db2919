"""The keywords of Generalized Born, as the library takes them."""

from collections.abc import Mapping
from typing import Any

from . import _native
from ._errors import InputError
from ._records import member


def settings_of(model: str, given: Mapping[str, Any]) -> _native.GbisSettings:
    """A setting that is None keeps its default."""
    settings = _native.GbisSettings()
    settings.model = member(_native.GbisModel, "model", model)
    for name, value in given.items():
        if not isinstance(getattr(_native.GbisSettings, name, None), property):
            raise TypeError(f"got an unexpected keyword argument '{name}'")
        if name == "surface" and value is not None:
            settings.surface = member(_native.GbisSurface, name, value)
        elif value is not None:
            setattr(settings, name, value)
    return settings


def has_own_radii(radii: str | None) -> bool | None:
    """None leaves it to the model."""
    if radii not in ("element", "file", None):
        raise InputError(f"radii is 'element' or 'file', and not {radii!r}")
    return None if radii is None else radii == "file"
