"""Asks `spillwayctl fit`, and fills the stores of models as their programs do."""

import hashlib
import json
import os
from pathlib import Path

from .machine import link, write
from .programs import ctl


def fit(*arguments, **options):
    """Without a GPU unless a sysroot is named."""
    source = [] if {"--sysroot", "--free"} & set(arguments) else ["--free", "100G"]
    return json.loads(ctl("fit", "--json", *source, *arguments, **options).stdout)


def list_fits(*arguments, **options):
    source = [] if {"--sysroot", "--free"} & set(arguments) else ["--free", "100G"]
    lines = ctl("fit", "--json", *source, *arguments, **options).stdout.splitlines()
    return {answer["model"]: answer for answer in map(json.loads, lines)}


def has_note(answer, part):
    return any(part in note for note in answer["notes"])


def install_in_ollama(store, name, model, projector=None, **parameters):
    """`name` is HOST/NAMESPACE/NAME/TAG. Returns the manifest's path."""
    def add_layer(kind):
        digest = hashlib.sha256(f"{name} {kind}".encode()).hexdigest()
        layers.append({"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digest}"})
        return store / f"blobs/sha256-{digest}"

    layers = []
    model.write(add_layer("model"))
    if projector:
        projector.write(add_layer("projector"))
    if parameters:
        write(add_layer("params"), json.dumps(parameters))
    write(store / "manifests" / name, json.dumps({"schemaVersion": 2, "layers": layers}))
    return store / "manifests" / name


def download(repository, file, model, revision="a" * 40):
    """Into Hugging Face's cache, as its current revision."""
    folder = Path(os.environ["XDG_CACHE_HOME"], "huggingface/hub", "models--" + repository.replace("/", "--"))
    blob = folder / "blobs" / hashlib.sha256(f"{revision} {file}".encode()).hexdigest()
    link(folder / "snapshots" / revision / file, model.write(blob))
    write(folder / "refs/main", revision.encode())
