"""The manual's limits on model files and the search for them: at each, and past it."""

import contextlib
import json
import os
import struct

import pytest

from support import bulk, gguf, safetensors
from support.hub import PAGE, Hub
from support.limits import capped, limit
from support.machine import write
from support.programs import set_setting
from support.servers import ScriptedServer

ABSURD = "impossible count"


def fit(*arguments, **options):
    return capped("fit", "--json", "--free", "100G", *arguments, **options)


def fits(path, *options):
    return json.loads(fit(path, *options).stdout)["verdict"] == "fits"


def with_keys(count):
    model = gguf.dense()
    model.keys.update({f"k{number}": 0 for number in range(count - len(model.keys))})
    return model


def with_key_name(length):
    model = gguf.dense()
    model.keys["k" * length] = 0
    return model


def with_tensors(count):
    model = gguf.dense()
    return model.add([0], **{f"t{number}": (8,) for number in range(count - len(model.tensors))})


def with_tensor(name, dimensions):
    model = gguf.dense()
    model.tensors[name] = gguf.F32, dimensions
    return model


AT_THE_LIMIT = {
    "Keys of a GGUF": with_keys,
    "The name of a GGUF key": with_key_name,
    "Tensors of a model": with_tensors,
    "The name of a tensor": lambda length: with_tensor("t" * length, (8,)),
    "Dimensions of a tensor": lambda count: with_tensor("t", (2,) * count),
    "Layers of a model": gguf.dense,
}


@pytest.mark.parametrize("what", AT_THE_LIMIT)
def test_a_header_at_a_limit(tmp_path, what):
    assert fits(AT_THE_LIMIT[what](limit(what)).write(tmp_path / "a.gguf"))


# The others are in models/test_bad_models.py.
@pytest.mark.parametrize("what", ["The name of a GGUF key", "Tensors of a model"])
def test_a_header_past_a_limit(tmp_path, what):
    assert ABSURD in fit(AT_THE_LIMIT[what](limit(what) + 1).write(tmp_path / "a.gguf"), status=3).stderr


def test_the_tensors_of_all_parts_count_together(tmp_path):
    first, _ = gguf.split(with_tensors(limit("Tensors of a model") + 1), tmp_path / "a.gguf", 2)
    assert ABSURD in fit(first, status=3).stderr


def test_the_size_of_a_header(tmp_path):
    def refuse(size):
        """The header is one text, which is a hole."""
        start = b"GGUF" + struct.pack("<IQQ", 3, 0, 1) + gguf.pack_text("k") + struct.pack("<I", 8)
        (tmp_path / "a.gguf").write_bytes(start + struct.pack("<Q", size - len(start) - 8))
        os.truncate(tmp_path / "a.gguf", size)
        return fit(tmp_path / "a.gguf", status=3).stderr

    assert "no language model" in refuse(limit("The header of"))
    assert ABSURD in refuse(limit("The header of") + 1)


def test_the_parts_of_a_model(tmp_path):
    most = limit("Parts of a split")
    assert fits(gguf.split(gguf.dense(), tmp_path / "a.gguf", most)[0])
    assert ABSURD in fit(gguf.split(gguf.dense(), tmp_path / "b.gguf", most + 1)[0], status=3).stderr


def test_the_json_of_safetensors(tmp_path):
    def ask(length, **options):
        """What follows the object is a hole."""
        header = b'{"a":{"data_offsets":[0,4]}}'
        (tmp_path / "a.safetensors").write_bytes(struct.pack("<Q", length) + header)
        os.truncate(tmp_path / "a.safetensors", 8 + length + 4)
        return fit(tmp_path / "a.safetensors", status=3)

    assert json.loads(ask(limit("The JSON of a safetensors")).stdout)["weights"] == 4
    assert ABSURD in ask(limit("The JSON of a safetensors") + 1).stderr


def test_shards_and_layers_of_safetensors(tmp_path):
    most, model = limit("Shards that"), safetensors.dense(limit("Layers of a model"), 1, context=512)
    model.tensors.update({f"t{number}": ("U8", [1]) for number in range(most)})
    assert fits(model.write(tmp_path / "a", most))
    assert ABSURD in fit(model.write(tmp_path / "b", most + 1), status=3).stderr
    model = safetensors.dense(limit("Layers of a model") + 1, 1)
    assert "more than 512 layers" in fit(model.write(tmp_path / "c"), status=3).stderr


def test_the_components_of_a_diffusers_folder(tmp_path):
    def ask(count):
        names = ["unet", *map(str, range(count - 1))]
        write(tmp_path / "model_index.json", json.dumps(dict.fromkeys(names, ["library", "Class"])))
        return fit(tmp_path, status=3)

    safetensors.write_file(tmp_path / "unet/model.safetensors", {"a": ("U8", [4])})
    assert json.loads(ask(limit("Components of")).stdout)["weights"] == 4
    assert ABSURD in ask(limit("Components of") + 1).stderr


def test_the_size_of_a_configuration(tmp_path):
    model, most = safetensors.dense(1, 1), limit("A model's `config.json`")
    write(model.write(tmp_path) / "config.json", json.dumps(model.config).ljust(most).encode())
    assert fits(tmp_path)
    write(tmp_path / "config.json", json.dumps(model.config).ljust(most + 1).encode())
    assert "larger than 4 MiB" in fit(tmp_path, status=3).stderr


def test_the_gpus_of_a_model(machine, tmp_path):
    most, path = limit("GPUs that one model"), gguf.dense(40).write(tmp_path / "a.gguf")
    assert fits(path, "--free", "+".join(["9G"] * most))
    for _ in range(most + 1):
        machine.add_radeon()
    words = "fit", "--json", "--sysroot", machine.root, path
    assert len(json.loads(capped(*words).stdout)["gpus"]) == most
    assert f"up to {most}" in capped(*words, "--gpu", ",".join(map(str, range(most + 1))), status=2).stderr


def test_patterns_that_are_slow_only_together(tmp_path):
    path = with_tensors(limit("Tensors of a model")).write(tmp_path / "a.gguf")
    told = fit(path, "--", "-ot", ",".join([".*.*.*.*[!?]=CPU"] * 2000), status=2).stderr
    assert "takes too long" in told and "may take %d s" % limit("The time to match") in told


def test_the_pages_of_a_repository(tmp_path):
    with contextlib.closing(Hub(tmp_path)) as hub:
        folder = gguf.dense().write(tmp_path / "acme/a/a-F16.gguf").parent
        bulk.fill(folder, limit("Pages of a repository") * PAGE - 1)
        assert json.loads(fit("hf:acme/a", env=hub.env).stdout)["verdict"] == "fits"
        (folder / "last").touch()
        assert "too many files" in fit("hf:acme/a", env=hub.env, status=3).stderr


def test_a_slow_hub_is_given_up_at_its_first_file(tmp_path):
    with contextlib.closing(Hub(tmp_path / "hub")) as hub:
        for name in ("Q4_K_M", "Q8_0"):
            gguf.dense().write(hub.root / f"acme/Tiny/tiny-{name}.gguf")
        hub.store.drips = True
        told = fit("hf:acme/Tiny", env=hub.env, status=3).stderr
        assert "does not answer within %d" % limit("The time for one request") in told
        assert len(hub.store.requests) == 1


def test_slots(tmp_path):
    most, path = limit("llama.cpp's `--parallel`"), gguf.dense().write(tmp_path / "a.gguf")
    assert fits(path, "--", "--parallel", most)
    assert f"from 1 to {most}" in fit(path, "--", "--parallel", most + 1, status=2).stderr


def test_unknown_options(tmp_path):
    def get_note(*options):
        return next(note for note in json.loads(fit(path, "--", *options).stdout)["notes"] if "--o0" in note)

    path = gguf.dense().write(tmp_path / "a.gguf")
    options = [f"--o{number}" for number in range(limit("Unknown options"))]

    assert get_note(*options, options[0]).endswith(", ".join(options) + ".")
    assert get_note(*options, "--last").endswith(", ".join(options) + ", ….")


def test_the_size_of_a_preset(tmp_path):
    def ask(size, **options):
        write(tmp_path / "preset.ini", f"[a]\nmodel = {path}\n#".ljust(size, "x").encode())
        return fit("--", "--models-preset", tmp_path / "preset.ini", **options)

    path = gguf.dense().write(tmp_path / "a.gguf")
    assert json.loads(ask(limit("A preset")).stdout)["model"] == "a"
    assert "preset.ini: It is not a regular file of at most" in ask(limit("A preset") + 1, status=3).stderr


def search(*folders):
    """Returns the names that are found, and the warnings."""
    set_setting("model-folders", str(list(map(str, folders))))
    result = fit()
    return [json.loads(line)["model"] for line in result.stdout.splitlines()], result.stderr


def test_the_models_of_a_folder(tmp_path):
    most = limit("Models that are listed")
    names, warnings = search(bulk.write_models(tmp_path / "models", most))
    assert (len(names), warnings) == (most, "")

    gguf.dense().write(tmp_path / "models/z.gguf")
    assert search(tmp_path / "models") == (names, f"spillwayctl: Only the first {most} models are listed.\n")


def test_the_models_of_a_router():
    most = limit("Models that are listed")
    for count in (most, most + 1):
        models = [{"id": str(number)} for number in range(count)]
        with ScriptedServer({"/models": {"data": models}}) as server:
            assert (f"first {most} models" in fit("--server", server.url).stderr) == (count > most)


def test_the_depth_of_a_folder(tmp_path):
    most = limit("Levels of folders")
    deepest = tmp_path.joinpath("models", *"d" * most)
    gguf.dense().write(deepest / "a.gguf")
    assert search(tmp_path / "models") == (["a"], "")

    gguf.dense().write(deepest / "d/b.gguf")
    names, warnings = search(tmp_path / "models")
    assert names == ["a"] and f"more than {most} levels below {tmp_path}/models are not" in warnings


def test_the_files_that_a_search_visits(tmp_path):
    """One folder is visited many times, through links. The model is in the last folder of all."""
    most, n_links, root = limit("Files that one search"), 99, tmp_path / "models"
    gguf.dense().write(root / "z/a.gguf")
    bulk.fill(tmp_path / "crowd", (most - n_links - 2) // n_links)
    for number in range(n_links):
        (root / str(number)).symlink_to(tmp_path / "crowd")
    bulk.fill(root, (most - n_links - 2) % n_links)
    assert search(root) == (["a"], "")

    (root / ".last").touch()
    names, warnings = search(root)
    assert names == [] and f"stopped after {most} files" in warnings


def test_the_warnings_of_a_search(tmp_path):
    most = limit("Warnings of one search")
    folders = [tmp_path / str(number) for number in range(most + 1)]
    whole, cut = search(*folders[:most])[1], search(*folders)[1]

    assert whole.count("is not there") == cut.count("is not there") == most
    assert "more problems" not in whole and "more problems" in cut
