"""The modules of release 0.1's examples work, beside the package's own."""

import os

import jax
import tilecache_jax
import tilecache_torch
import torch

import tilecache

DEVICE = os.environ["TEST_DEVICE"]
jax.config.update("jax_platforms", DEVICE)

for module in (tilecache_torch, tilecache.torch):
    assert module.kernel("scale")(torch.ones(2, device=DEVICE), 3.0).tolist() == [3, 3]
for module in (tilecache_jax, tilecache.jax):
    assert module.kernel("scale")(jax.numpy.ones(2), 3.0).tolist() == [3, 3]
