"""Asks `spillwayctl fit`, and fills the stores of models as their programs do."""

import hashlib
import json
import os
import signal
import subprocess
from pathlib import Path

from .machine import link, write
from .programs import PATIENCE_S, ctl
from .servers import find_program, free_port


def fit(*arguments, **options):
    """Without a GPU unless a sysroot is named."""
    source = [] if {"--sysroot", "--free"} & set(arguments) else ["--free", "100G"]
    return json.loads(ctl("fit", "--json", *source, *arguments, **options).stdout)


def list_fits(*arguments, **options):
    source = [] if {"--sysroot", "--free"} & set(arguments) else ["--free", "100G"]
    lines = ctl("fit", "--json", *source, *arguments, **options).stdout.splitlines()
    return {answer["model"]: answer for answer in map(json.loads, lines)}


def refuse(*arguments, status=3, **options):
    """Returns the one sentence that is given in place of a verdict."""
    result = ctl("fit", "--free", "8G", *arguments, status=status, **options)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    return result.stderr


def load_for_real(path, options, env=None):
    """Has llama-server load a model, and returns its log."""
    command = [find_program("llama-server"), "-m", path, "--host", "127.0.0.1", "--port", str(free_port()),
               "--offline", "--no-warmup", "--no-mmap", "--threads", "1", "--fit", "off", "-v", *options]
    with subprocess.Popen(["timeout", str(PATIENCE_S), *command], stderr=subprocess.PIPE, text=True,
                          stdout=subprocess.DEVNULL, errors="replace", start_new_session=True,
                          env={**os.environ, **(env or {})}) as server:
        log = []
        for line in server.stderr:
            log.append(line)
            if "is listening" in line:
                break
        # Just after that line, it can take SIGTERM and stay.
        os.killpg(server.pid, signal.SIGKILL)
        server.stderr.read()

    assert "is listening" in log[-1], "".join(log[-20:])
    return "".join(log)


def has_note(answer, part):
    return any(part in note for note in answer["notes"])


def install_in_ollama(store, name, model, projector=None, draft=None, **parameters):
    """`name` is HOST/NAMESPACE/NAME/TAG. Returns the manifest's path."""
    def add_layer(kind):
        digest = hashlib.sha256(f"{name} {kind}".encode()).hexdigest()
        layers.append({"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digest}"})
        return store / f"blobs/sha256-{digest}"

    layers = []
    model.write(add_layer("model"))
    if projector:
        projector.write(add_layer("projector"))
    if draft:
        draft.write(add_layer("draft"))
    if parameters:
        write(add_layer("params"), json.dumps(parameters))
    write(store / "manifests" / name, json.dumps({"schemaVersion": 2, "layers": layers}))
    return store / "manifests" / name


def find_in_cache(repository):
    return Path(os.environ["XDG_CACHE_HOME"], "huggingface/hub", "models--" + repository.replace("/", "--"))


def download(repository, file, model, revision="a" * 40):
    """Into Hugging Face's cache, as its current revision."""
    folder = find_in_cache(repository)
    blob = folder / "blobs" / hashlib.sha256(f"{revision} {file}".encode()).hexdigest()
    link(folder / "snapshots" / revision / file, model.write(blob))
    write(folder / "refs/main", revision.encode())


def download_checkpoint(repository, checkpoint, shards=1, revision="a" * 40):
    """Likewise. Returns the snapshot, whose files are links out of it."""
    folder = find_in_cache(repository)
    for blob in checkpoint.write(folder / "blobs" / revision, shards).iterdir():
        link(folder / "snapshots" / revision / blob.name, blob)
    write(folder / "refs/main", revision.encode())
    return folder / "snapshots" / revision
