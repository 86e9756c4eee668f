"""Asking before downloading, of a stand-in for Hugging Face's hub."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from support import gguf, safetensors
from support.fit import fit, list_fits, refuse
from support.hub import Hub, Store
from support.limits import CAPS
from support.machine import GIB, MIB, write
from support.programs import PATIENCE_S, assert_has, ctl
from support.servers import free_port

CLIENT = """
import json, huggingface_hub as hub
from huggingface_hub import errors

def fails(kind, *arguments, **options):
    try:
        hub.hf_hub_download(*arguments, **options)
    except kind:
        return True

print(json.dumps({
    "files": hub.list_repo_files("acme/Tiny-GGUF"),
    "size": hub.get_hf_file_metadata(hub.hf_hub_url("acme/Tiny-GGUF", "tiny-Q4_K_M.gguf")).size,
    "parameters": hub.get_safetensors_metadata("acme/Tiny").parameter_count,
    "downloaded": hub.hf_hub_download("acme/Small", "small-F16.gguf"),
    "errors": [fails(errors.RepositoryNotFoundError, "acme/Absent", "a"),
               fails(errors.RemoteEntryNotFoundError, "acme/Tiny", "a"),
               fails(errors.RevisionNotFoundError, "acme/Tiny", "config.json", revision="old"),
               fails(errors.GatedRepoError, "acme/Tiny", "config.json", token=False)]}))
"""
MODEL = safetensors.recorded("qwen3-0.6b")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with contextlib.closing(Hub(tmp_path / "hub")) as hub:
        folder = hub.root / "acme/Tiny-GGUF"
        gguf.large(8).write(folder / "tiny-Q4_K_M.gguf")
        gguf.large(2).write(folder / "tiny #2-UD-IQ1_S.gguf")
        gguf.split(gguf.large(30), folder / "BF16/tiny-BF16.gguf", 2)
        gguf.dense().write(folder / "imatrix_acme.gguf")
        write(folder / "README.md", "# Tiny")
        MODEL.write(hub.root / "acme/Tiny", shards=2)
        for name, value in hub.env.items():
            monkeypatch.setenv(name, value)
        yield hub


def test_the_real_client_accepts_the_stand_in(hub):
    prefix = os.environ.get("SPILLWAY_HUB_PREFIX") or pytest.skip("SPILLWAY_HUB_PREFIX is not set")
    path = gguf.dense().write(hub.root / "acme/Small/small-F16.gguf")
    hub.gates["acme/Tiny"] = "hf_secret"
    seen = json.loads(subprocess.check_output([f"{prefix}/bin/python", "-c", CLIENT], timeout=PATIENCE_S,
                                              env={**os.environ, "HF_TOKEN": "hf_secret"}))

    assert len(seen["files"]) == 6 and "BF16/tiny-BF16-00002-of-00002.gguf" in seen["files"]
    assert seen["size"] == (hub.root / "acme/Tiny-GGUF/tiny-Q4_K_M.gguf").stat().st_size
    assert seen["parameters"] == {"BF16": MODEL.weights // 2} and seen["errors"] == [True] * 4
    assert Path(seen["downloaded"]).read_bytes() == path.read_bytes()
    assert fit("acme/Small")["need"] == fit("hf:acme/Small")["need"]


def test_each_quantization_gets_the_verdict_of_its_file(hub):
    found = list_fits("hf:acme/Tiny-GGUF", "--free", "16G")
    assert [(name.split(":")[1], answer["verdict"]) for name, answer in found.items()] == [
        ("UD-IQ1_S", "fits"), ("Q4_K_M", "fits"), ("BF16", "no")]
    local = fit(hub.root / "acme/Tiny-GGUF/tiny-Q4_K_M.gguf", "--free", "16G")
    assert_has(found["acme/Tiny-GGUF:Q4_K_M"], need=local["need"], origin="hugging-face")
    assert hub.store.traffic < MIB and not Path(os.environ["XDG_CACHE_HOME"], "huggingface").exists()

    gguf.projector().write(hub.root / "acme/Tiny-GGUF/mmproj-F16.gguf")
    write(hub.root / "acme/Tiny-GGUF/tiny-Q2_K.gguf", b"")
    found = list_fits("hf:acme/Tiny-GGUF", "--", "-c", 512)
    assert_has(found["acme/Tiny-GGUF:Q4_K_M"], weights=local["weights"] + 64 * MIB, context=512)
    assert "it is empty" in found["acme/Tiny-GGUF:Q2_K"]["error"]


@pytest.mark.parametrize("address", [
    "hf:acme/Tiny-GGUF:q4_k_m", "hf://acme/Tiny-GGUF/tiny-Q4_K_M.gguf",
    "HUB/acme/Tiny-GGUF/blob/main/tiny-Q4_K_M.gguf",
    "HUB/acme/Tiny-GGUF/resolve/main/tiny-Q4_K_M.gguf?download=true",
    "STORE/acme/Tiny-GGUF/tiny-Q4_K_M.gguf?signature=a%2Bb",
])
def test_each_way_to_name_one_file(hub, address):
    answer = fit(address.replace("HUB", hub.url).replace("STORE", hub.store.url),
                 env={"HF_ENDPOINT": hub.url + "/"})
    assert answer["weights"] == gguf.large(8).weights and "signature" not in json.dumps(answer)


def test_a_repository_or_a_folder_by_the_address_of_its_page(hub):
    assert len(list_fits(f"{hub.url}/acme/Tiny-GGUF")) == 3
    assert fit(f"{hub.url}/acme/Tiny-GGUF/tree/main/BF16")["weights"] == gguf.large(30).weights


def test_safetensors_for_each_engine(hub):
    assert_has(fit("hf:acme/Tiny"), model="acme/Tiny", engine="transformers", weights=MODEL.weights,
               cache=fit(hub.root / "acme/Tiny")["cache"])
    for options in ([], ["--max-model-len", 1024]):
        assert_has(fit("hf:acme/Tiny", "--", "vllm", "serve", *options), engine="vllm", need=92 * GIB)
    (hub.root / "acme/Tiny/model-00002-of-00002.safetensors").unlink()
    assert "this shard is missing" in refuse("hf:acme/Tiny")


def test_a_tokenizer_is_fetched_once_for_all_quantizations(hub):
    models = {"Q2_K": gguf.dense(1, vocabulary=200000), "Q4_0": gguf.dense(2, vocabulary=200000),
              "Q5_0": gguf.dense(3, vocabulary=200000), "Q8_0": gguf.dense(4, vocabulary=200000)}
    models["Q4_0"].keys = {"general.name": "Moves the rest", **models["Q4_0"].keys}
    models["Q8_0"].keys["tokenizer.ggml.tokens"][7] = "another length"
    for name, model in models.items():
        model.write(hub.root / f"acme/Wordy/a-{name}.gguf")

    assert [answer["weights"] for answer in list_fits("hf:acme/Wordy").values()] == [
        model.weights for model in models.values()]
    assert hub.store.traffic < 3 * len(models["Q2_K"].pack()[0])


def test_the_token_goes_to_the_endpoint_alone(hub):
    hub.gates["acme/Tiny"] = "hf_secret"
    assert "the repository is gated" in refuse("hf:acme/Tiny")
    hub.requests.clear()
    assert fit("hf:acme/Tiny", env={"HF_TOKEN": "hf_secret"})["verdict"] == "fits"
    write(Path(os.environ["XDG_CACHE_HOME"], "huggingface/token"), "hf_secret\r\n")
    assert fit("hf:acme/Tiny")["verdict"] == "fits"
    with contextlib.closing(Store(hub.root)) as other_port:
        fit(f"{other_port.url}/acme/Tiny-GGUF/tiny-Q4_K_M.gguf?signature=a%2Bb")

    assert {request.token for request in hub.requests} == {"Bearer hf_secret"}
    assert {request.token for request in hub.store.requests + other_port.requests} == {None}
    assert "gated" in refuse("hf:acme/Tiny", env={"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"})


def test_nothing_else_causes_traffic(hub):
    ctl("fit", "--free", "8G")
    refuse("acme/Tiny", status=2)
    refuse("--", "llama-server", "-hf", "acme/Tiny-GGUF", status=2)
    refuse("--", "vllm", "serve", "acme/Tiny", status=2)
    assert "HF_HUB_OFFLINE" in refuse("hf:acme/Tiny", env={"HF_HUB_OFFLINE": "yes"})
    assert hub.requests == []


@pytest.mark.parametrize("address, cause", [
    ("hf:acme/Absent", "no such repository"), ("hf:acme/Tiny/absent.gguf", "not on the server"),
    ("hf:acme/Tiny-GGUF:Q3_K", "It has acme/Tiny-GGUF:BF16"), ("hf:acme", "neither a repository"),
    ("hf:acme/Tiny/../../a.gguf", "neither a repository"), ("http://", "neither a repository"),
])
def test_what_is_not_there(hub, address, cause):
    assert cause in refuse(address, status=2)


def test_a_hub_that_is_absent_or_is_none(hub):
    assert "Nothing listens there" in refuse("hf:a/b", env={"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"})
    assert "HTTP 403" in refuse("hf:a/b", env={"HF_ENDPOINT": hub.store.url})
    assert "HF_ENDPOINT is not" in refuse("hf:a/b", env={"HF_ENDPOINT": "mirror"}, status=2)


def test_a_server_that_ignores_ranges_is_left_at_once(hub):
    hub.store.heeds_ranges = False
    assert "ignores ranges" in refuse("hf:acme/Tiny-GGUF", prefix=CAPS)
    assert len(hub.store.requests) == 1 and hub.store.traffic < 64 * MIB
