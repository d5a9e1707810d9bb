"""The name that tilecache.torch had in release 0.1."""

from tilecache.torch import kernel

__all__ = ["kernel"]
