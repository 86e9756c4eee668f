import contextlib
import os
import shutil

import pytest

pytest.register_assert_rewrite("support")

from support.machine import Machine  # noqa: E402
from support.programs import BUILD  # noqa: E402


@pytest.fixture(autouse=True)
def private_environment(request, tmp_path, monkeypatch):
    """No test sees the user's settings or language, or leaves anything in their home."""
    for name in list(os.environ):
        if name.startswith(("LC_", "LLAMA_", "OLLAMA_", "VLLM_", "HF_", "HUGGING")) or name in (
                "CUDA_DEVICE_ORDER", "LANGUAGE", "NO_COLOR", "COLUMNS", "LINES", "SPILLWAY_SERVERS",
                "SPILLWAY_API_KEY", "SUDO_UID", "SPILLWAY_CLAIM", "SPILLWAY_PINNED", "DRI_PRIME",
                "ZE_AFFINITY_MASK") or "VISIBLE_DEVICES" in name:
            monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("SPILLWAY_LOCALE_DIR", str(BUILD / "po"))
    monkeypatch.setenv("GSETTINGS_BACKEND", "keyfile")
    if "desktop" not in request.fixturenames:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    if not {"desktop", "shared_shell"} & set(request.fixturenames):
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


@pytest.fixture
def gpu(machine):
    return machine.add_radeon()


@pytest.fixture(scope="session")
def shared_desktop():
    from support.desktop import Desktop

    desktop = Desktop()
    yield desktop
    desktop.close()


@pytest.fixture
def desktop(shared_desktop):
    from support.desktop import run

    run("dunstctl", "close-all")
    shared_desktop.notifications.clear()
    shutil.rmtree(shared_desktop.dir / "spillway", ignore_errors=True)
    return shared_desktop


@pytest.fixture
def rig(machine):
    from support.rig import Rig

    with contextlib.closing(Rig(machine)) as rig:
        yield rig


@pytest.fixture
def start_job(machine):
    from support.jobs import Job

    with contextlib.ExitStack() as stack:
        yield lambda *options, **settings: stack.enter_context(Job(machine, *options, **settings))
