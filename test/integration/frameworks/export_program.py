"""Exports the program of the adapters' tests, on $TEST_DEVICE: cpu or cuda."""

import os

import torch

import tilecache


def framed(x):
    """The transpose of x under a row of ones, by way of scratch."""
    scratch = x.t().contiguous()
    return torch.cat([x.new_ones(1, len(x)), scratch])


def example(t):
    return torch.randn(t, 4, device=os.environ["TEST_DEVICE"])


tilecache.export(framed, "framed", example, sizes={"t": range(1, 100)})
