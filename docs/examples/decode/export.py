"""Exports a Llama from transformers, with a KV cache: export.py CACHE WEIGHTS

The weights are random, so that nothing has to be downloaded. For a real model, use
LlamaForCausalLM.from_pretrained(NAME, attn_implementation="eager") in make_model.
"""

import sys
from collections.abc import Callable
from typing import Any

import torch
from transformers import LlamaConfig, LlamaForCausalLM

import tilecache

MAX_PROMPT = 128
MAX_POSITIONS = 256


def make_model(layers: int = 4) -> Any:
    torch.manual_seed(0)
    config = LlamaConfig(
        num_hidden_layers=layers,
        hidden_size=1024,
        intermediate_size=2816,
        num_attention_heads=16,
        num_key_value_heads=4,
        vocab_size=8192,
        attn_implementation="eager",
    )
    with torch.device("cuda"):
        return LlamaForCausalLM._from_config(config, dtype=torch.bfloat16).eval()


class KvCache:
    """All that the model asks of a cache. The tensors are keys and values, layer by layer."""

    def __init__(self, tensors: tuple[torch.Tensor, ...], positions: torch.Tensor) -> None:
        self.tensors = tensors
        self.positions = positions

    def update(self, keys: torch.Tensor, values: torch.Tensor, layer: int, *_: Any) -> Any:
        pairs = zip(self.tensors[2 * layer :], (keys, values), strict=False)
        return [kept.index_copy_(2, self.positions, new) for kept, new in pairs]


def make_step(model: Any) -> Callable[..., torch.Tensor]:
    def step(tokens: torch.Tensor, positions: torch.Tensor, *kv: torch.Tensor) -> torch.Tensor:
        """Adds the tokens to the KV cache, and returns the logits of the next."""
        is_later = torch.arange(MAX_POSITIONS, device=tokens.device) > positions[:, None]
        mask = torch.where(is_later, -torch.inf, 0.0).to(model.dtype)
        output = model(
            input_ids=tokens[None],
            position_ids=positions[None],
            attention_mask=mask[None, None],
            past_key_values=KvCache(kv, positions),
            logits_to_keep=1,
        )
        return output.logits[0, 0].float()

    return step


def make_example(config: Any) -> Callable[[int], list[torch.Tensor]]:
    def example(t: int) -> list[torch.Tensor]:
        shape = (1, config.num_key_value_heads, MAX_POSITIONS, config.head_dim)
        with torch.device("cuda"):
            kv = torch.randn(2 * config.num_hidden_layers, *shape, dtype=torch.bfloat16)
            return [torch.randint(config.vocab_size, [t]), torch.arange(t) + 7, *kv]

    return example


if __name__ == "__main__":
    cache, weights = sys.argv[1:]
    model = make_model()
    sizes = {"t": range(1, MAX_PROMPT + 1)}
    example = make_example(model.config)
    tilecache.export(make_step(model), "llama", example, sizes, cache, weights=weights)
