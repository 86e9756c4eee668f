"""Models in safetensors whose weights are a hole, so that any size is cheap."""

import copy
import json
import math
import struct

from .machine import write
from .programs import SOURCE

BYTES = {"BF16": 2, "F16": 2, "F32": 4, "I32": 4, "U8": 1, "F8_E4M3": 1}
RECORDED = json.loads((SOURCE / "tests/samples/transformers.json").read_text())


def measure(tensors):
    return sum(BYTES[kind] * math.prod(shape) for kind, shape in tensors.values())


def pack(tensors):
    """`tensors` maps a name to a type and a shape. Returns the header, and the length of the file."""
    header, end = {"__metadata__": {"format": "pt"}}, 0
    for name, (kind, shape) in tensors.items():
        size = BYTES[kind] * math.prod(shape)
        header[name] = {"dtype": kind, "shape": shape, "data_offsets": [end, end + size]}
        end += size
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return struct.pack("<Q", len(text)) + text, 8 + len(text) + end


def write_file(path, tensors):
    header, length = pack(tensors)
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        file.write(header)
        file.truncate(length)
    return path


class Checkpoint:
    def __init__(self, config, tensors):
        self.config = config
        self.tensors = tensors

    @property
    def weights(self):
        return measure(self.tensors)

    def set(self, **keys):
        self.config.update(keys)
        return self

    def write(self, folder, shards=1):
        """As save_pretrained() does."""
        write(folder / "config.json", json.dumps(self.config, indent=2))
        if shards == 1:
            return write_file(folder / "model.safetensors", self.tensors).parent

        names, places = list(self.tensors), {}
        for index in range(shards):
            file = f"model-{index + 1:05}-of-{shards:05}.safetensors"
            write_file(folder / file, {name: self.tensors[name] for name in names[index::shards]})
            places.update(dict.fromkeys(names[index::shards], file))
        write(folder / "model.safetensors.index.json",
              json.dumps({"metadata": {"total_size": 1}, "weight_map": places}, indent=2))
        return folder


def unfold(record):
    """The model that record_transformers.py has described."""
    tensors = {}
    for key, numbers in record["tensors"].items():
        name, kind, shape = key.split(" ")
        first, _, last = numbers.partition("-")
        for number in range(int(first), int(last) + 1) if last else numbers.split(","):
            tensors[name.replace("#", str(number))] = kind, [int(size) for size in shape.split("x") if size]
    return Checkpoint(copy.deepcopy(record["config"]), tensors)


def recorded(name):
    return unfold(RECORDED["models"][name])


def dense(layers, kv_heads, head=128, width=1024, heads=32, gib=1, context=32768, **keys):
    """Has `gib` of weights, spread over its layers. Only its configuration tells of its cache."""
    config = {"architectures": ["LlamaForCausalLM"], "model_type": "llama", "dtype": "bfloat16",
              "num_hidden_layers": layers, "num_attention_heads": heads, "num_key_value_heads": kv_heads,
              "head_dim": head, "hidden_size": width, "intermediate_size": 4 * width,
              "max_position_embeddings": context, **keys}
    return Checkpoint(config, {f"model.layers.{layer}.mlp.weight": ("BF16", [int(gib * 2**29 / layers)])
                               for layer in range(layers)})
