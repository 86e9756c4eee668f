"""Finding a machine's models, each with the options that its server would use."""

import json
import os
from pathlib import Path

import pytest

from support import gguf
from support.fit import download, fit, has_note, install_in_ollama, list_fits
from support.machine import GIB, MIB, write
from support.programs import BLIND, assert_has, ctl, needs_root, set_setting
from support.servers import Llama, Ollama

LIBRARY = "registry.ollama.ai/library"
SMALL = gguf.dense(context=65536)
CELLS = 4 * 512


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def here(machine, home):
    """The options for a machine with 16 GiB of VRAM."""
    machine.add_radeon()
    return "--sysroot", machine.root


def test_with_no_models_it_says_how_to_add_some(here):
    result = ctl("fit", *here)
    assert result.stdout == "" and "model-folders" in result.stderr


def test_the_usual_folders_are_searched_but_not_deeply(home, here):
    for path in ("models/acme/tiny/a", "models/1/2/3/x", "Downloads/b", "Downloads/1/c", "Downloads/1/2/y"):
        SMALL.write(home / f"{path}.gguf")

    assert set(list_fits(*here)) == {"a", "b", "c"}
    assert ctl("fit", *here).stderr == ""


def test_ollama_by_each_form_of_a_name(home, here):
    store = home / ".ollama/models"
    install_in_ollama(store, f"{LIBRARY}/qwen3/latest", SMALL)
    install_in_ollama(store, "registry.ollama.ai/acme/seer/7b", SMALL, gguf.projector(), num_ctx=1024,
                      num_gpu=3)
    install_in_ollama(store, "hf.co/acme/Tiny-GGUF/Q8_0", SMALL)

    found = list_fits(*here)
    assert set(found) == {"qwen3:latest", "acme/seer:7b", "hf.co/acme/Tiny-GGUF:Q8_0"}
    assert_has(found["qwen3:latest"], origin="ollama", context=4096, cache=4096 * CELLS)
    assert_has(found["acme/seer:7b"], context=1024, cache=512 * CELLS, overhead=1000 * MIB)
    for name in ("qwen3", "Qwen3:latest", "library/qwen3", "registry.ollama.ai/library/qwen3:latest"):
        assert fit(name, *here) == found["qwen3:latest"]


def test_ollama_goes_by_its_server_and_the_size_of_the_gpus(machine, home, here):
    install_in_ollama(machine.root / "usr/share/ollama/.ollama/models", f"{LIBRARY}/a/latest", SMALL)
    assert [fit("a", *here[:2], "--free", size)["context"] for size in ("22G", "23G", "47G")] == [
        4096, 32768, 65536]

    write(machine.root / "etc/systemd/system/ollama.service.d/override.conf",
          '[Service]\nEnvironment="OLLAMA_CONTEXT_LENGTH=2048" "OLLAMA_NUM_PARALLEL=2"')
    assert fit("a", *here)["cache"] == 4096 * CELLS

    server = machine.add_process(900, "ollama", ["ollama", "serve"])
    write(server.dir / "environ", b"OLLAMA_CONTEXT_LENGTH=8192\0OLLAMA_KV_CACHE_TYPE=q8_0\0")
    assert fit("a", *here)["cache"] == 8192 * CELLS * 34 // 64


def test_advice_for_ollama_is_in_its_own_words(home, here):
    install_in_ollama(home / ".ollama/models", f"{LIBRARY}/a/latest", gguf.large(15))
    assert has_note(fit("a", *here, status=1), "Ollama would not fail")
    assert "/set parameter num_gpu" in ctl("fit", "a", *here, status=1).stdout


@pytest.mark.parametrize("manifest, cause", [
    ("{", "is damaged"),
    ('{"layers": [{"mediaType": "a.image.model", "digest": "sha256:../../../etc/passwd"}]}', "is damaged"),
    (f'{{"layers": [{{"mediaType": "a.image.tensor", "digest": "sha256:{"0" * 64}"}}]}}', "as a GGUF model"),
    (f'{{"layers": [{{"mediaType": "a.image.model", "digest": "sha256:{"0" * 64}"}}]}}', "No such file"),
], ids=["torn", "path", "tensors", "no-blob"])
def test_one_bad_manifest_hides_no_other(home, here, manifest, cause):
    install_in_ollama(home / ".ollama/models", f"{LIBRARY}/good/latest", SMALL)
    write(home / f".ollama/models/manifests/{LIBRARY}/bad/latest", manifest)
    found = list_fits(*here)
    assert found["good:latest"]["verdict"] == "fits" and found["bad:latest"]["verdict"] is None
    assert cause in found["bad:latest"]["error"] and cause in ctl("fit", *here).stderr


@needs_root
def test_a_store_that_may_not_be_read_is_named(machine, here):
    store = machine.root / "usr/share/ollama/.ollama/models"
    install_in_ollama(store, f"{LIBRARY}/a/latest", SMALL)
    store.chmod(0)
    assert "you may not read it" in ctl("fit", "a", *here, prefix=BLIND, status=2).stderr


def test_the_hugging_face_cache(here):
    download("acme/Tiny-GGUF", "tiny-Q4_K_M.gguf", gguf.dense(1), revision="0" * 40)
    download("acme/Tiny-GGUF", "tiny-Q4_K_M.gguf", gguf.dense(2))
    download("acme/Tiny-GGUF", "Q8_0/tiny-q8_0.gguf", gguf.dense(3))
    download("acme/Seer", "seer-F16.gguf", gguf.dense(4))
    download("acme/Seer", "mmproj-F16.gguf", gguf.projector())
    gguf.dense(5).write(Path(os.environ["XDG_CACHE_HOME"], "llama.cpp/acme_Old_old-Q4_K_M.gguf"))

    assert fit("acme/Tiny-GGUF", *here)["weights"] == gguf.dense(2).weights
    assert fit(*here, "--", "llama-server", "-hf", "acme/tiny-gguf:Q8_0")["weights"] == gguf.dense(3).weights
    assert fit("acme/Seer", *here)["weights"] == gguf.dense(4).weights + 64 * MIB
    assert fit("acme/Old", *here)["weights"] == gguf.dense(5).weights
    assert "It has acme/Tiny-GGUF:" in ctl("fit", "acme/Tiny-GGUF:Q4_K", *here, status=2).stderr
    assert list(list_fits(*here, env={"HF_HOME": "/nonexistent"})) == ["acme/Old:Q4_K_M"]


def test_lm_studio(home, here):
    write(home / ".lmstudio-home-pointer", home / "studio")
    write(home / "studio/settings.json", json.dumps({"downloadsFolder": str(home / "disk")}))
    for name in ("plain", "tuned"):
        SMALL.write(home / f"disk/acme/{name}/a-Q8_0.gguf")
    write(home / "studio/.internal/user-concrete-model-default-config/acme/tuned/a-Q8_0.gguf.json",
          json.dumps({"load": {"fields": [{"key": "llm.load.contextLength", "value": 20480}]}}))

    assert {name: (answer["origin"], answer["context"]) for name, answer in list_fits(*here).items()} == {
        "acme/plain:Q8_0": ("lm-studio", 4096), "acme/tuned:Q8_0": ("lm-studio", 20480)}


def test_folders_that_the_user_adds(home, here):
    SMALL.write(home / "models/deep/er/one.gguf")
    gguf.split(gguf.large(20), home / "models/two.gguf", 2)
    gguf.projector().write(home / "models/mmproj-one.gguf")
    (home / "models/again.gguf").symlink_to("again.gguf")
    (home / "models/loop").symlink_to(".")
    set_setting("model-folders", "['~/models', '~/absent']")

    result = ctl("fit", *here)
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["Model", "one", "two"]
    assert "Fits" in result.stdout and "Too large" in result.stdout
    assert "~/absent is not there" in result.stderr and "again.gguf" in result.stderr


def test_a_header_is_remembered_by_size_and_time(tmp_path, home):
    path = SMALL.write(tmp_path / "a.gguf")
    first, status = fit(path), path.stat()
    with open(path, "r+b") as file:
        file.write(b"junk")
    os.utime(path, ns=(0, status.st_mtime_ns))
    assert fit(path) == first

    path.touch()
    ctl("fit", path, "--free", "1G", status=3)


def test_a_damaged_memory_is_read_anew(tmp_path, home):
    path = SMALL.write(tmp_path / "a.gguf")
    first = fit(path)
    (remembered,) = Path(os.environ["XDG_CACHE_HOME"], "spillway/shapes").iterdir()
    os.truncate(remembered, remembered.stat().st_size // 2)
    assert fit(path) == first


@pytest.mark.parametrize("text", [
    "[a]\nmodel = a.gguf\nc = 1024\n",
    "\ufeffversion = 1\r\n\r\n[ a ] ; mine\r\n  model=a.gguf  \r\n# c = 1\r\nc\t= 1024 # small",
], ids=["clean", "as-saved"])
def test_a_preset(tmp_path, here, text):
    SMALL.write(tmp_path / "a.gguf")
    write(tmp_path / "config.ini", text.encode())
    found = list_fits(*here, "--", "llama-server", "--models-preset", "config.ini", cwd=tmp_path)
    assert_has(found["a"], origin="llama.cpp", context=1024)


def test_a_preset_that_makes_no_sense(tmp_path, here):
    write(tmp_path / "config.ini", "[a]\nc 1024")
    assert "config.ini: Line 2 is neither" in ctl(
        "fit", *here, "--", "--models-preset", tmp_path / "config.ini", status=3).stderr


def test_a_real_router_by_its_process_and_by_its_address(machine, tmp_path, here):
    path = SMALL.write(tmp_path / "a.gguf")
    write(tmp_path / "config.ini", f"[*]\nc = 512\n[own]\nmodel = {path}\nc = 1024")
    with Llama("--models-preset", tmp_path / "config.ini") as llama:
        told = list_fits(*here, "--server", llama.url)
        machine.use_real_proc()
        for found in (told, list_fits(*here)):
            assert (found["tiny"]["context"], found["own"]["context"]) == (512, 1024)
            assert "not a GGUF file" in found["junk"]["error"]
        assert llama.children() == [], "asking loads nothing"


@needs_root
def test_the_store_of_a_real_ollama(machine, here):
    machine.use_real_proc()
    with Ollama():
        found = list_fits(*here)
        assert_has(found["tiny:latest"], origin="ollama", architecture="llama", context=256, verdict="fits")
        assert "other:latest" in found and found["tiny:latest"]["need"] < GIB
