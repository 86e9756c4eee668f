"""Writes samples/transformers.json: what transformers itself takes for models of each kind.

Each model is built on the meta device, where tensors have sizes and no memory, and given one prompt.
Run it with a Python that has transformers 5 and PyTorch:

    micromamba create -y -p /tmp/transformers -c conda-forge transformers pytorch-cpu
    /tmp/transformers/bin/python tests/record_transformers.py
"""

import json
import re
from pathlib import Path

import torch
import transformers

TOKENS = 9000
TYPES = {torch.bfloat16: "BF16", torch.float16: "F16", torch.float32: "F32"}


def sizes(layers, width, hidden, heads, kv_heads, vocabulary, **others):
    return dict(num_hidden_layers=layers, hidden_size=width, intermediate_size=hidden,
                num_attention_heads=heads, num_key_value_heads=kv_heads, vocab_size=vocabulary, **others)


# The first ones have the dimensions of published models. The others go by their class's defaults.
MODELS = {
    "llama-3.1-8b": ("llama", sizes(32, 4096, 14336, 32, 8, 128256, max_position_embeddings=131072)),
    "qwen3-0.6b": ("qwen3", sizes(28, 1024, 3072, 16, 8, 151936, tie_word_embeddings=True)),
    "qwen3-1.7b": ("qwen3", sizes(28, 2048, 6144, 16, 8, 151936, tie_word_embeddings=True)),
    "qwen3-30b-a3b": ("qwen3_moe", sizes(48, 2048, 6144, 32, 4, 151936, head_dim=128,
                                         max_position_embeddings=262144)),
    "gemma-3-4b": ("gemma3", {"text_config": dict(num_hidden_layers=34, hidden_size=2560,
                                                  intermediate_size=10240, sliding_window=1024)}),
    "qwen2-with-a-window": ("qwen2", sizes(28, 3584, 18944, 28, 4, 152064, use_sliding_window=True,
                                           max_window_layers=20)),
    "deepseek-v3": ("deepseek_v3", {}),
    "gemma-2": ("gemma2", {}),
    "gemma-4": ("gemma4_text", {"num_kv_shared_layers": 12}),
    "gemma-4-with-keys-as-values": ("gemma4_text", {"attention_k_eq_v": True,
                                                    "num_global_key_value_heads": 2}),
    "gpt-2": ("gpt2", {"n_positions": 16384}),
    "gpt-oss": ("gpt_oss", {}),
    "granite-hybrid": ("granitemoehybrid", {"layer_types": ["mamba", "mamba", "attention", "mamba"] * 8}),
    "lfm2": ("lfm2", {"layer_types": ["conv", "conv", "full_attention", "conv"] * 8}),
    "llama-4": ("llama4_text", {}),
    "mistral": ("mistral", {}),
    "nemotron-h": ("nemotron_h", {}),
    "phi-3": ("phi3", {"sliding_window": 2047}),
    "qwen3-next": ("qwen3_next", {}),
    "qwen3.5": ("qwen3_5_text", {}),
}


def count_bytes(tensors):
    return sum(tensor.numel() * tensor.element_size() for tensor in tensors)


def list_cached(layer):
    """The keys, values and recurrent states of one layer of a cache."""
    for name in ("keys", "values", "conv_states", "recurrent_states"):
        held = getattr(layer, name, None)
        yield from (tensor for tensor in (held.values() if isinstance(held, dict) else [held])
                    if tensor is not None)


def describe_tensors(model):
    """As they are saved, and each only once: "NAME TYPE SHAPE" with the numbers that # stands for."""
    own = {name for name, _ in [*model.named_parameters(), *model.named_buffers()]}
    groups = {}
    for name, tensor in model.state_dict().items():
        number = re.search(r"\.(\d+)\.", name)
        key = f"{re.sub(r'[.][0-9]+[.]', '.#.', name, count=1)} {TYPES[tensor.dtype]} " \
              f"{'x'.join(map(str, tensor.shape))}"
        if name in own:
            groups.setdefault(key, []).append(int(number[1]) if number else 0)
    return {key: f"{numbers[0]}-{numbers[-1]}" if numbers == list(range(numbers[0], numbers[-1] + 1))
            else ",".join(map(str, numbers)) for key, numbers in groups.items()}


def record(model_type, settings):
    config = transformers.AutoConfig.for_model(model_type, **settings)
    with torch.device("meta"), torch.no_grad():
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16,
                                                              experts_implementation="batched_mm")
        cache = transformers.DynamicCache(config=model.config)
        model(torch.zeros(1, TOKENS, dtype=torch.long), past_key_values=cache, logits_to_keep=1)

    model.config.architectures = [type(model).__name__]
    return {"weights": count_bytes(model.parameters()),
            "cache": count_bytes(tensor for layer in cache.layers for tensor in list_cached(layer)),
            "config": model.config.to_json_string(), "tensors": describe_tensors(model)}


def main():
    lines = []
    for name, (model_type, settings) in MODELS.items():
        figures = record(model_type, settings)
        figures["config"] = json.loads(figures["config"])
        lines.append(f"{json.dumps(name)}: {json.dumps(figures)}")
    head = f'"transformers": "{transformers.__version__}", "tokens": {TOKENS}'
    Path(__file__).with_name("samples").joinpath("transformers.json").write_text(
        f'{{{head}, "models": {{\n' + ",\n".join(lines) + "\n}}\n")


if __name__ == "__main__":
    main()
