"""The exceptions, which the native module raises too."""

import inspect
import warnings


class Error(Exception):
    """The base of everything that inlace raises."""


class InputError(Error, ValueError):
    """The caller can put it right: mismatched lengths, a bad file, no such device."""

    fit_status: int | None = None
    """The value of a FitStatus, if a fit could not start."""


class TraceError(InputError, TypeError):
    """A function did something with a traced value that cannot be recorded."""


class DeviceError(Error, RuntimeError):
    """A device is full, or its driver reports a failure."""


class InternalError(Error, RuntimeError):
    """A bug in inlace."""


class IntegrationWarning(UserWarning):
    """An integral has not reached its tolerance."""


class OptimizeWarning(UserWarning):
    """A fit has not converged, or its covariance cannot be estimated."""


def warn(message: str, category: type[Warning]) -> None:
    """At the caller's own line, since Python shows a warning only once for each line."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


# A traceback shows the name under which they are caught.
for _public in (Error, *Error.__subclasses__(), TraceError, IntegrationWarning, OptimizeWarning):
    _public.__module__ = "inlace"
