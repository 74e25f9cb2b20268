"""Writes SmolLM2 in llama.cpp's format. Usage: convert.py <folder of the model's files> <file.gguf>

conda-forge's llama.cpp has no converter. This uses the library on which that converter is built.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np


def read_weights(file):
    """A safetensors file is the length of a header, the header in JSON, and then the tensors."""
    content = np.memmap(file, mode="r")
    start = 8 + int.from_bytes(content[:8], "little")
    for name, tensor in json.loads(bytes(content[8:start])).items():
        if name == "__metadata__":
            continue
        assert tensor["dtype"] == "BF16"
        first, last = (start + offset for offset in tensor["data_offsets"])
        # A bfloat16 is the upper half of a float32.
        widened = content[first:last].view(np.uint16).astype(np.uint32) << 16
        yield name, widened.view(np.float32).reshape(tensor["shape"])


def interleave(weights, heads):
    """llama.cpp rotates neighbouring rows of a head together, where the original rotates its two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, tokenizer, config):
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_weights(writer, file, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    for original, weights in read_weights(file):
        name, role = names.get_name(original, try_suffixes=[".weight"]), original.split(".")[-2]
        if role in heads:
            weights = interleave(weights, heads[role])
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, eight_bits), raw_dtype=eight_bits)


def convert(folder, target):
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, json.loads((folder / "tokenizer.json").read_bytes()), config)
    add_weights(writer, folder / "model.safetensors", config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


convert(*map(Path, sys.argv[1:]))
