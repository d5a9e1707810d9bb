"""The name that tilecache.jax had in release 0.1."""

from tilecache.jax import kernel

__all__ = ["kernel"]
