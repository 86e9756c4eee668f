"""The ways of each program that keeps models: its units, its presets, its drafts and its settings."""

import json

import pytest

from support import gguf
from support.fit import download, fit, has_note, install_in_ollama, list_fits
from support.machine import write
from support.programs import BLIND, assert_has, ctl, needs_root

MANIFEST = "registry.ollama.ai/library/a/latest"
SMALL = gguf.dense(context=65536)
UNIT = "etc/systemd/system/ollama.service"


@pytest.fixture
def here(machine, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    machine.add_radeon()
    return "--sysroot", machine.root


@pytest.fixture
def store(machine):
    return machine.root / "usr/share/ollama/.ollama/models"


@pytest.mark.parametrize("files", [
    {UNIT: "[Service]\nEnvironment = OLLAMA_CONTEXT_LENGTH=2048"},
    {UNIT: '\ufeff[Service]\r\nEnvironment=A=1 \\\r\n# Why\r\n  "OLLAMA_CONTEXT_LENGTH=2048"\r\n'},
    {UNIT: "[Service]\nEnvironmentFile=-/etc/absent\nEnvironmentFile=-/etc/default/ollama\n"
           "Environment=OLLAMA_CONTEXT_LENGTH=512",
     "etc/default/ollama": '#OLLAMA_CONTEXT_LENGTH=1\nOLLAMA_CONTEXT_LENGTH="2048"'},
    {"usr/lib/systemd/system/ollama.service": "[Service]\nEnvironment=OLLAMA_CONTEXT_LENGTH=2048"},
    {"usr/lib/systemd/system/ollama.service": "[Service]\nEnvironment=OLLAMA_NUM_PARALLEL=4",
     UNIT: "[Service]\nEnvironment=OLLAMA_CONTEXT_LENGTH=2048"},
    {UNIT: "[Service]\nEnvironment=OLLAMA_NUM_PARALLEL=4",
     UNIT + ".d/a.conf": "[Service]\nEnvironment=\nEnvironment=OLLAMA_CONTEXT_LENGTH=512",
     "run/systemd/system/ollama.service.d/b.conf": "[Service]\nEnvironment=OLLAMA_CONTEXT_LENGTH=2048",
     UNIT + ".d/c.conf": "[Unit]\nEnvironment=OLLAMA_CONTEXT_LENGTH=512"},
], ids=["spaces", "continued", "file", "packaged", "replaced", "drop-ins"])
def test_each_way_in_which_a_unit_sets_a_variable(machine, here, store, files):
    install_in_ollama(store, MANIFEST, SMALL)
    for name, text in files.items():
        write(machine.root / name, text.encode())
    assert fit("a", *here)["context"] == 2048


@needs_root
def test_variables_that_may_not_be_read_are_told_of(machine, here, store):
    install_in_ollama(store, MANIFEST, SMALL)
    write(machine.root / UNIT, "[Service]\nEnvironmentFile=/etc/secret")
    write(machine.root / "etc/secret", "OLLAMA_CONTEXT_LENGTH=2048")
    (machine.root / "etc/secret").chmod(0)
    assert "etc/secret: Permission denied" in ctl("fit", "a", *here, prefix=BLIND).stderr


@pytest.mark.parametrize("variable, place", [("OLLAMA_MODELS=/var/lib/ollama", "var/lib/ollama"),
                                             ("HOME=/srv/ai", "srv/ai/.ollama/models"),
                                             ("A=1", "var/snap/ollama/common/models")])
def test_where_a_package_keeps_ollama_s_models(machine, here, variable, place):
    install_in_ollama(machine.root / place, MANIFEST, SMALL)
    write(machine.root / "usr/lib/systemd/system/ollama.service", f'[Service]\nEnvironment="{variable}"')
    assert list(list_fits(*here)) == ["a:latest"]


@pytest.mark.parametrize("model, context", [(SMALL, 4096), (gguf.predicting(), 1024),
                                            (gguf.dense().set({"pooling_type": 1}), 1024)])
def test_ollama_gives_some_models_one_slot(here, store, model, context):
    install_in_ollama(store, MANIFEST, model, num_ctx=1024)
    assert fit("a", *here, env={"OLLAMA_NUM_PARALLEL": "4"})["context"] == context


def test_ollama_s_drafts(here, store):
    def get_weights(model, **settings):
        install_in_ollama(store, MANIFEST, model, **settings)
        return fit("a", *here)["weights"]

    draft, model = gguf.dense(1), gguf.predicting()
    assert get_weights(SMALL, draft=draft) == SMALL.weights + draft.weights
    assert get_weights(SMALL, draft=draft, draft_num_predict=0) == SMALL.weights
    assert get_weights(model) < get_weights(model, draft_num_predict=4) == model.weights


def test_what_lies_beside_a_model_is_not_taken_for_it(tmp_path, here):
    draft = gguf.dense(1)
    for name in ("mtp-tiny-Q4_K_M.gguf", "dflash-tiny-Q4_K_M.gguf", "imatrix_acme.gguf"):
        download("acme/Tiny", name, draft)
    download("acme/Tiny", "tiny-Q4_K_M.gguf", SMALL)
    assert {name: answer["weights"] for name, answer in list_fits(*here).items()} == {
        "acme/Tiny:Q4_K_M": SMALL.weights}

    for name, model in [("a/mtp-a", draft), ("a/z", SMALL), ("b/eagle3-b", draft), ("b/z", SMALL)]:
        model.write(tmp_path / f"models/{name}.gguf")
    found = list_fits(*here, "--", "llama-server", "--models-dir", tmp_path / "models")
    assert_has(found["a"], weights=SMALL.weights + draft.weights, verdict="fits")
    assert_has(found["b"], weights=SMALL.weights + draft.weights, verdict="unknown")


def test_a_repository_without_a_tag_and_a_draft_from_one(here):
    def get_weights(*options):
        return fit(*here, "--", "llama-server", "-hf", "acme/Tiny", *options)["weights"]

    for name, layers, chosen in [("F16", 1, 1), ("Q5_0", 2, 1), ("Q8_0", 3, 3), ("Q4_K_M", 4, 4)]:
        download("acme/Tiny", f"tiny-{name}.gguf", gguf.dense(layers))
        assert get_weights() == gguf.dense(chosen).weights
    assert get_weights("--spec-draft-hf", "acme/Tiny:F16") == gguf.dense(4).weights + gguf.dense(1).weights


def test_keys_before_any_section_are_for_all_only_in_config_ini(machine, tmp_path, here):
    def list_contexts(text):
        write(tmp_path / "preset.ini", f"{text}\n[a]\nmodel = {path}")
        found = list_fits(*here, "--", "--models-preset", tmp_path / "preset.ini")
        return {name: answer["context"] for name, answer in found.items()}

    path = SMALL.write(tmp_path / "a.gguf")
    assert list_contexts("c = 2048") == {"a": 65536}
    assert list_contexts(f"c = 2048\nmodel = {path}") == {"default": 2048, "a": 65536}
    for text in ("c = 512", "[default]\nc = 512"):
        write(machine.root / "etc/llama.cpp/config.ini", text)
        assert list_contexts("") == {"a": 512}


def test_a_setting_of_a_preset_is_not_dropped_in_silence(tmp_path, here):
    words = *here, "--", "--models-preset", tmp_path / "preset.ini"
    text = f"version = 1\n[*]\nctx = 1\nCtx-Size = 1\n[a]\nmodel = {SMALL.write(tmp_path / 'a.gguf')}\n"
    write(tmp_path / "preset.ini", (text + "c\u00a0= 1").encode())
    assert has_note(list_fits(*words)["a"], "into account: ctx, Ctx-Size, c\u00a0.")
    write(tmp_path / "preset.ini", text.encode("utf-16"))
    assert "saved as UTF-16" in ctl("fit", *words, status=3).stderr


def save_in_lm_studio(home, name, fields):
    write(home / f".lmstudio/.internal/user-concrete-model-default-config/{name}.json",
          json.dumps({"load": {"fields": [{"key": f"llm.load.{key}", "value": value}
                                          for key, value in fields.items()]}}))


def test_lm_studio_s_catalogue_saves_settings_under_a_key(tmp_path, here):
    SMALL.write(tmp_path / ".lmstudio/models/community/Tiny-GGUF/tiny-Q8_0.gguf")
    save_in_lm_studio(tmp_path, "acme/tiny", {"contextLength": 40960})
    assert has_note(fit("community/Tiny-GGUF", *here), "No settings of LM Studio’s were found")

    write(tmp_path / ".lmstudio/hub/models/acme/tiny/manifest.json", json.dumps({"dependencies": [
        {"type": "model", "purpose": "baseModel", "modelKeys": ["community/tiny-gguf"]}]}))
    answer = fit("community/Tiny-GGUF", *here)
    assert answer["context"] == 40960 and has_note(answer, "has saved")


@pytest.mark.parametrize("fields, options", [
    ({"llama.physicalBatchSize": 2048}, "-ub 2048"),
    ({"llama.acceleration.offloadRatio": 0.5}, "-ngl 2"),
    ({"llama.acceleration.offloadRatio": "max", "numCpuExpertLayersRatio": 0.75}, "-ncmoe 3"),
    ({"numCpuExpertLayersRatio": "off", "useUnifiedKvCache": False, "numParallelSessions": 3}, "-np 3"),
    ({"llama.autoFit": True}, "-c 0"),
])
def test_lm_studio_s_other_settings(tmp_path, here, fields, options):
    path = gguf.mixture().write(tmp_path / ".lmstudio/models/acme/a/a-Q8_0.gguf")
    save_in_lm_studio(tmp_path, "acme/a/a-Q8_0.gguf", fields)
    assert fit("acme/a", *here)["need"] == fit(path, "--", "-c", 4096, *options.split())["need"]


def test_lm_studio_s_draft_model_is_no_yes(tmp_path, here):
    SMALL.write(tmp_path / ".lmstudio/models/acme/a/a-Q8_0.gguf")
    save_in_lm_studio(tmp_path, "acme/a/a-Q8_0.gguf", {"llama.speculativeDecoding.draftModel": "acme/b"})
    assert has_note(fit("acme/a", *here, status=3), "speculativeDecoding")


def test_a_repository_s_drafts_are_no_models_and_count_while_they_draft():
    model, draft = gguf.large(8), gguf.large(1)
    download("acme/B", "Q8_0/b-Q8_0.gguf", model)
    download("acme/B", "MTP/b-Q8_0-MTP.gguf", draft)
    download("acme/B", "mtp-b-Q8_0.gguf", draft)
    command = "--", "llama-server", "-hf", "acme/B:Q8_0", "-c", 4096
    plain, drafting = fit(*command), fit(*command, "--spec-type", "draft-mtp")
    assert plain["path"].endswith("/b-Q8_0.gguf") and has_note(drafting, "draft model")
    assert drafting["weights"] - plain["weights"] == pytest.approx(draft.weights, rel=0.01)
