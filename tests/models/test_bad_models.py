"""A file that is no whole model gets one sentence that names the cause."""

import json
import os
import struct

import pytest

from support import gguf
from support.fit import fit, refuse
from support.programs import ctl


def with_keys(**keys):
    return gguf.dense().set({key.replace("__", "."): value for key, value in keys.items()})


def with_tensor(name, *dimensions, kind=gguf.F16):
    model = gguf.dense()
    model.tensors[name] = kind, dimensions
    return model


@pytest.mark.parametrize("content, cause", [
    (b"", "it is empty"),
    (struct.pack("<Q", 20) + b'{"__metadata__": {}}', "safetensors"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"),
    (b"\n<!DOCTYPE html><title>404</title>", "HTML page"),
    (b"PK\3\4" + bytes(99), "not a GGUF file"),
    (b"GGUF" + struct.pack(">IQQ", 3, 1, 1), "little-endian"),
    (b"GGUF" + struct.pack("<I", 3), "unfinished download"),
    (b"GGUF" + struct.pack("<IQQ", 3, 2**63, 0), "impossible count"),
    (b"GGUF" + struct.pack("<IQQ", 3, 0, 65537), "impossible count"),
    (b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, 2**64 - 1) + bytes(200), "impossible count"),
    (b"GGUF" + struct.pack("<IQQ", 3, 0, 0), "no language model"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_is_no_model(tmp_path, content, cause):
    (tmp_path / "a.gguf").write_bytes(content)
    assert cause in refuse(tmp_path / "a.gguf")


@pytest.mark.parametrize("model, cause", [
    (with_keys(block_count=513), "impossible count"),
    (with_keys(block_count=3), "more layers than it says"),
    (with_keys(embedding_length=(5, struct.pack("<i", -1))), "embedding_length is impossible"),
    (with_keys(context_length="long"), "context_length is impossible"),
    (with_keys(attention__head_count=[8, 8]), "head_count is impossible"),
    (with_keys(nested=[[1]]), "unknown type"),
    (with_keys(many=(9, struct.pack("<IQ", 8, 2**40))), "impossible count"),
    (with_tensor("x" * 64, 1), "impossible count"),
    (with_tensor("five", 1, 1, 1, 1, 1), "impossible count"),
    (with_tensor("ragged", 33, kind=gguf.Q8_0), "impossible count"),
    (gguf.projector(), "it is a projector"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_header_that_makes_no_sense(tmp_path, model, cause):
    assert cause in refuse(model.write(tmp_path / "a.gguf"))


def test_figures_of_zero_divide_nothing(tmp_path):
    model = with_keys(attention__head_count=0, attention__head_count_kv=0, embedding_length=0,
                      context_length=0)
    answer = fit(model.write(tmp_path / "a.gguf"))
    assert answer["cache"] == 0 and answer["context"] == 4096 and "4096 is assumed" in answer["notes"][0]


def test_what_is_no_file(tmp_path):
    os.mkfifo(tmp_path / "fifo.gguf")
    assert "FIFO" in refuse(tmp_path / "fifo.gguf") and "device" in refuse("/dev/zero")
    assert "is a folder" in refuse(tmp_path)
    assert "No such file" in refuse(tmp_path / "absent.gguf", status=2)
    assert "no file or model “qwen9”" in refuse("qwen9", status=2)


def test_a_download_is_refused_until_its_last_byte_is_there(tmp_path):
    path = gguf.dense().write(tmp_path / "a.gguf")
    header, length = gguf.dense().pack()
    assert fit(path)["verdict"] == "fits"
    for size in (length - 1, len(header), len(header) - 9, 300):
        os.truncate(path, size)
        assert "unfinished download" in refuse(path)


def test_a_split_model_needs_all_of_its_parts(tmp_path):
    first, second, third = gguf.split(gguf.dense(), tmp_path / "big.gguf", 3)
    second.rename(tmp_path / "renamed.gguf")
    assert f"{second}”: this part of a split model is missing" in refuse(third)
    assert "its name no longer leads to the others" in refuse(tmp_path / "renamed.gguf")
    second.symlink_to(third)
    assert "not the part" in refuse(first)


def test_a_model_is_no_projector(tmp_path):
    path = gguf.dense().write(tmp_path / "a.gguf")
    assert "not a projector" in refuse(path, "--", "--mmproj", path)


def test_names_stay_text(tmp_path):
    name = b"\x1b[2J<b>\xff\n"
    model = gguf.Gguf({"general.architecture": name, "block_count": 1}, gguf.dense().tensors)
    assert "\x1b" not in refuse(model.write(tmp_path / os.fsdecode(name + b".gguf")))

    path = gguf.dense().write(tmp_path / os.fsdecode(name + b".gguf"))
    text = ctl("fit", "--free", "8G", path).stdout
    assert "<b>" in text and "\x1b" not in text
    assert "\x1b" not in json.dumps(fit(path), ensure_ascii=False).replace("\\u001b", "\x1b")


@pytest.mark.parametrize("options, cause", [
    ("-ot exps", "not a regular expression and a device"),
    ("-ot (=CPU", "not a regular expression and a device"),
    ("-ot exps=Moon", "not a regular expression and a device"),
    ("-ot ^(.*.*.*)*$[!?]=CPU", "takes too long"),
    ("-ot (.?){40}(.*)*[!?]=CPU", "takes too long"),
    ("-ts 3;1", "not a list of up to 16 proportions"),
    ("-ts 1,-1", "not a list of up to 16 proportions"),
    ("-dev 0,1", "not a list of devices"),
    ("-sm halves", "is not “layer”"),
    ("-md absent.gguf", "No such file"),
    ("--lora absent.gguf", "No such file"),
])
def test_a_placement_that_makes_no_sense(tmp_path, options, cause):
    assert cause in refuse(gguf.dense().write(tmp_path / "a.gguf"), "--", *options.split(), status=2)


def test_a_model_is_no_adapter_and_a_projector_no_draft(tmp_path):
    path = gguf.dense().write(tmp_path / "a.gguf")
    assert "not a LoRA adapter" in refuse(path, "--", "--lora", path)
    assert "is a projector" in refuse(path, "--", "-md", gguf.projector().write(tmp_path / "b.gguf"))
