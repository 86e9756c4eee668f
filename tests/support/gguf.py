"""Models in GGUF files whose weights are a hole, so that any size is cheap. llama.cpp loads them."""

import math
import struct

from .machine import GIB

F32, F16, Q8_0 = 0, 1, 8
BYTES_PER_ELEMENT = {F32: 4, F16: 2, Q8_0: 34 / 32}
WIDTH, HEAD, HIDDEN = 512, 64, 1024


def pack_text(text):
    data = text if isinstance(text, bytes) else text.encode()
    return struct.pack("<Q", len(data)) + data


def pack_value(value):
    """A tuple is a type and the bytes of a value."""
    if isinstance(value, tuple):
        return struct.pack("<I", value[0]) + value[1]
    if isinstance(value, list):
        elements = [pack_value(element) for element in value]
        return struct.pack("<I4sQ", 9, elements[0], len(value)) + b"".join(data[4:] for data in elements)
    if isinstance(value, (str, bytes)):
        return struct.pack("<I", 8) + pack_text(value)
    kind, code = {bool: (7, "?"), int: (4, "I"), float: (6, "f")}[type(value)]
    return struct.pack(f"<I{code}", kind, value)


def list_tokens(count):
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    return tokens + [f"word{number}" for number in range(len(tokens), count)]


class Gguf:
    """`tensors` maps a name to a type and dimensions."""

    def __init__(self, keys=(), tensors=()):
        self.keys = dict(keys)
        self.tensors = dict(tensors)

    def measure(self, part=""):
        """The bytes of the tensors that have `part` in their names."""
        return sum(int(math.prod(dimensions) * BYTES_PER_ELEMENT.get(kind, 1))
                   for name, (kind, dimensions) in self.tensors.items() if part in name)

    def pack(self):
        """Returns the header, and the length of the file."""
        header = [b"GGUF", struct.pack("<IQQ", 3, len(self.tensors), len(self.keys))]
        header += [pack_text(key) + pack_value(value) for key, value in self.keys.items()]
        end = 0
        for name, (kind, dimensions) in self.tensors.items():
            header += [pack_text(name), struct.pack(f"<I{len(dimensions)}QIQ", len(dimensions), *dimensions,
                                                    kind, end)]
            end += math.ceil(math.prod(dimensions) * BYTES_PER_ELEMENT.get(kind, 1) / 32) * 32
        data = b"".join(header)
        return data, len(data) + -len(data) % 32 + end

    def write(self, path):
        header, length = self.pack()
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "wb") as file:
            file.write(header)
            file.truncate(length)
        return path


class Model(Gguf):
    """Has its embeddings and its output, and no layer's tensors yet."""

    def __init__(self, architecture, layers, context=8192, vocabulary=1024):
        super().__init__({"general.architecture": architecture, "tokenizer.ggml.model": "llama",
                          "tokenizer.ggml.tokens": list_tokens(vocabulary)})
        self.architecture = architecture
        self.layers = range(layers)
        self.set({"block_count": layers, "context_length": context, "embedding_length": WIDTH,
                  "feed_forward_length": HIDDEN, "attention.head_count": 8, "attention.head_count_kv": 2,
                  "attention.layer_norm_rms_epsilon": 1e-5})
        self.add(None, token_embd=(WIDTH, vocabulary), output=(WIDTH, vocabulary), output_norm=(WIDTH,))

    def set(self, keys):
        self.keys.update({f"{self.architecture}.{key}": value for key, value in keys.items()})
        return self

    def add(self, layers, suffix=".weight", **shapes):
        """Adds tensors to each of `layers`, or with None outside them."""
        for prefix in [""] if layers is None else [f"blk.{layer}." for layer in layers]:
            for name, shape in shapes.items():
                is_large = len(shape) > 1 and min(shape[:2]) >= 32
                self.tensors[prefix + name + suffix] = F16 if is_large else F32, shape
        return self

    def add_attention(self, layers):
        return self.add(layers, attn_norm=(WIDTH,), attn_q=(WIDTH, WIDTH), attn_k=(WIDTH, 2 * HEAD),
                        attn_v=(WIDTH, 2 * HEAD), attn_output=(WIDTH, WIDTH))

    def add_feed_forward(self, layers, hidden=HIDDEN):
        return self.add(layers, ffn_norm=(WIDTH,), ffn_gate=(WIDTH, hidden), ffn_up=(WIDTH, hidden),
                        ffn_down=(hidden, WIDTH))

    def add_experts(self, layers, count):
        self.set({"expert_count": count, "expert_used_count": 2})
        return self.add(layers, ffn_norm=(WIDTH,), ffn_gate_exps=(WIDTH, HIDDEN, count),
                        ffn_up_exps=(WIDTH, HIDDEN, count), ffn_down_exps=(HIDDEN, WIDTH, count),
                        ffn_gate_inp=(WIDTH, count))

    @property
    def weights(self):
        """What goes to the GPU of a model that has an output of its own."""
        return self.measure() - self.measure("token_embd.")


def dense(layers=4, **options):
    """Its cache takes 512 bytes for each layer and token."""
    model = Model("llama", layers, **options)
    return model.add_attention(model.layers).add_feed_forward(model.layers)


def large(gib, context=8192, **options):
    """Has 32 layers, and about that many GiB of weights. Its cache takes 1 GiB for 65,536 tokens."""
    model = dense(32, context=context, **options)
    return model.add(model.layers, ballast=(1024, int(gib * GIB - model.weights) // 65536))


def sliding():
    model = Model("gemma3", 12).set({"attention.sliding_window": 512})
    model.add_attention(model.layers).add_feed_forward(model.layers)
    return model.add(model.layers, attn_q_norm=(HEAD,), attn_k_norm=(HEAD,), post_attention_norm=(WIDTH,),
                     post_ffw_norm=(WIDTH,))


def mixture(layers=4, count=8):
    model = Model("llama", layers)
    return model.add_attention(model.layers).add_experts(model.layers, count)


def latent():
    model = Model("deepseek2", 4).set({
        "attention.head_count_kv": 1, "attention.key_length": 320, "attention.value_length": 256,
        "attention.kv_lora_rank": 256, "attention.q_lora_rank": 128, "attention.key_length_mla": 128,
        "attention.value_length_mla": HEAD, "rope.dimension_count": 64, "leading_dense_block_count": 4,
        "expert_feed_forward_length": HIDDEN, "expert_shared_count": 0})
    return model.add_feed_forward(model.layers).add(
        model.layers, attn_norm=(WIDTH,), attn_q_a=(WIDTH, 128), attn_q_a_norm=(128,), attn_q_b=(128, 1024),
        attn_kv_a_mqa=(WIDTH, 320), attn_kv_a_norm=(256,), attn_k_b=(64, 256, 8), attn_v_b=(256, HEAD, 8),
        attn_output=(WIDTH, WIDTH))


def hybrid():
    """Only its third layer attends."""
    recurrent = 0, 1, 3
    model = Model("granitehybrid", 4).set({
        "attention.head_count_kv": [(5, struct.pack("<i", heads)) for heads in (0, 0, 2, 0)],
        "ssm.inner_size": 1024, "ssm.state_size": 128, "ssm.group_count": 1, "ssm.conv_kernel": 4,
        "ssm.time_step_rank": 16})
    model.add_attention([2]).add_feed_forward(model.layers)
    model.add(recurrent, attn_norm=(WIDTH,), ssm_in=(WIDTH, 2320), ssm_conv1d=(4, 1280), ssm_norm=(1024, 1),
              ssm_out=(1024, WIDTH))
    model.add(recurrent, ".bias", ssm_conv1d=(1280,), ssm_dt=(16,))
    return model.add(recurrent, "", ssm_a=(1, 16), ssm_d=(1, 16))


def predicting():
    """Every second layer is recurrent, and a fifth one drafts."""
    model = Model("qwen35", 5).set({
        "nextn_predict_layers": 1, "attention.key_length": HEAD, "attention.value_length": HEAD,
        "rope.dimension_count": 32, "rope.dimension_sections": [(5, struct.pack("<i", 4))] * 4,
        "full_attention_interval": 2, "ssm.inner_size": 1024, "ssm.state_size": 128, "ssm.group_count": 2,
        "ssm.conv_kernel": 4, "ssm.time_step_rank": 8})
    model.add_attention([1, 3, 4]).add([1, 3, 4], attn_q=(WIDTH, 2 * WIDTH), attn_q_norm=(HEAD,),
                                       attn_k_norm=(HEAD,))
    model.add([0, 2], attn_norm=(WIDTH,), attn_qkv=(WIDTH, 1536), attn_gate=(WIDTH, 1024),
              ssm_conv1d=(4, 1536), ssm_alpha=(WIDTH, 8), ssm_beta=(WIDTH, 8), ssm_norm=(128,),
              ssm_out=(1024, WIDTH))
    model.add([0, 2], ".bias", ssm_dt=(8,)).add([0, 2], "", ssm_a=(8,))
    model.add([4], **{"nextn.eh_proj": (2 * WIDTH, WIDTH), "nextn.enorm": (WIDTH,), "nextn.hnorm": (WIDTH,)})
    return model.add(model.layers, post_attention_norm=(WIDTH,), ffn_gate=(WIDTH, HIDDEN),
                     ffn_up=(WIDTH, HIDDEN), ffn_down=(HIDDEN, WIDTH))


def chunked():
    """Its header has no window, yet three layers in four have one of 8192."""
    model = Model("llama4", 4, context=65536).set({"interleave_moe_layer_step": 1,
                                                   "expert_feed_forward_length": HIDDEN})
    model.add_attention(model.layers).add_experts(model.layers, 16)
    return model.add(model.layers, ffn_gate_shexp=(WIDTH, HIDDEN), ffn_up_shexp=(WIDTH, HIDDEN),
                     ffn_down_shexp=(HIDDEN, WIDTH))


def tied():
    model = dense()
    del model.tensors["output.weight"]
    return model


def adapter():
    """Of 2 MiB for each layer of dense()."""
    tensors = {f"blk.{layer}.attn_q.weight.lora_{half}": (F16, shape)
               for layer in range(4) for half, shape in [("a", (WIDTH, 1024)), ("b", (1024, WIDTH))]}
    return Gguf({"general.architecture": "llama", "general.type": "adapter", "adapter.type": "lora",
                 "adapter.lora.alpha": 1.0}, tensors)


def encoder():
    model = Model("nomic-bert", 4, context=2048).set({
        "attention.head_count_kv": 8, "attention.causal": False, "attention.layer_norm_epsilon": 1e-12})
    model.keys["tokenizer.ggml.token_type_count"] = 2
    model.add_feed_forward(model.layers).add(None, token_types=(WIDTH, 2))
    model.add(model.layers, attn_qkv=(WIDTH, 3 * WIDTH), attn_output=(WIDTH, WIDTH))
    for suffix in (".weight", ".bias"):
        model.add(None, suffix, token_embd_norm=(WIDTH,))
        model.add(model.layers, suffix, attn_output_norm=(WIDTH,), layer_output_norm=(WIDTH,))
    model.tensors = {name: tensor for name, tensor in model.tensors.items()
                     if not name.startswith("output") and "ffn_norm" not in name}
    return model


def projector():
    """Of 64 MiB."""
    return Gguf({"general.architecture": "clip"}, {"v.blk.0.attn_q.weight": (F16, (4096, 4096)),
                                                   "mm.0.weight": (F16, (4096, 4096))})


def split(model, path, count):
    """Returns the paths of the parts."""
    tensors = list(model.tensors.items())
    return [Gguf({**(model.keys if index == 0 else {}), "split.no": (2, struct.pack("<H", index)),
                  "split.count": (2, struct.pack("<H", count)),
                  "split.tensors.count": (5, struct.pack("<i", len(tensors)))}, tensors[index::count])
            .write(path.with_name(f"{path.stem}-{index + 1:05}-of-{count:05}.gguf"))
            for index in range(count)]
