"""The D-Bus interface, as the app and as `serve` offer it on a real bus."""

import contextlib
import signal
import time

import pytest
from gi.repository import GLib

from support.clients import create_node, start_client
from support.machine import GIB, write
from support.programs import APP_ID, assert_has, get_setting, needs_root, wait_for
from support.serve import Serve, pass_samples
from support.servers import ScriptedOllama

NAME = f"{APP_ID}.Monitor"
PATH = "/" + NAME.replace(".", "/")


class Monitor:
    def __init__(self, desktop, machine):
        self.desktop = desktop
        self.source = f"sysroot:{machine.root}"

    def call(self, method, signature, *arguments):
        return self.desktop.call(NAME, PATH, f"{APP_ID}.Monitor1.{method}", signature, *arguments)

    def get(self, name):
        return self.desktop.call(NAME, PATH, "org.freedesktop.DBus.Properties.Get", "(ss)",
                                 f"{APP_ID}.Monitor1", name)[0]

    def list_gpus(self):
        (objects,) = self.desktop.call(NAME, PATH, "org.freedesktop.DBus.ObjectManager.GetManagedObjects")
        return sorted((found[f"{APP_ID}.Gpu1"] for found in objects.values()), key=lambda gpu: gpu["Id"])


def start_serve(machine, *options):
    return Serve(machine, "--sysroot", machine.root, *options, has_bus=True, prefix=[])


@pytest.fixture(params=["app", "serve"])
def offer(request, desktop, machine):
    @contextlib.contextmanager
    def offer(*options):
        with (start_serve(machine, *options) if request.param == "serve" else
              desktop.launch("--background", "--sysroot", machine.root, "--interval", "0.1", *options)):
            monitor = Monitor(desktop, machine)
            wait_for(lambda: desktop.has_name(NAME) and monitor.list_gpus())
            yield monitor
        wait_for(lambda: not desktop.has_name(NAME))

    return offer


@pytest.mark.smoke
def test_the_figures_are_properties_that_signal_only_on_change(desktop, machine, gpu, offer):
    process = machine.add_process(7, "<b>a&").hold(gpu, vram=GIB // 2)
    with offer() as monitor:
        assert_has(monitor.list_gpus()[0], Source=monitor.source, Id=gpu.address, Name="Radeon RX 7600 XT",
                   State="active", Level="ok", Spilling=False, Capacity=16 * GIB, Free=15 * GIB,
                   BusyPercent=44, Holders=[("<b>a&", 7, process.start_ticks, GIB // 2)])

        changes = []
        pass_samples(gpu, 2)
        spy = desktop.spy(f"member='PropertiesChanged',path_namespace='{PATH}'",
                          lambda message: changes.append(message.get_body().unpack()[1]))
        pass_samples(gpu, 8)
        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: changes)
        pass_samples(gpu, 3)
        spy.close_sync()
        assert changes == [{"Level": "critical", "Free": GIB, "Used": 15 * GIB, "Severity": "critical",
                            "Summary": "1.0\u202fGiB free · Critical"}]

        other = machine.add_radeon()
        wait_for(lambda: [found["Index"] for found in monitor.list_gpus()] == [0, 1])
        gpu.unplug()
        wait_for(lambda: [(found["Id"], found["Index"]) for found in monitor.list_gpus()] == [
            (other.address, 0)])


@needs_root
def test_ending_spares_a_compositor_unless_it_is_confirmed(gpu, offer):
    with start_client(create_node(gpu), "gnome-shell") as child, offer() as monitor:
        ((_, pid, start_ticks, _),) = wait_for(lambda: monitor.list_gpus()[0]["Holders"])
        for arguments, words in [((monitor.source, pid, start_ticks, False, False), "Unconfirmed: It draws"),
                                 ((monitor.source, pid, start_ticks + 1, False, True), "another process"),
                                 ((monitor.source, -1, -1, True, True), "not a PID"),
                                 (("local", pid, start_ticks, False, True), "No such source")]:
            with pytest.raises(GLib.Error, match=words):
                monitor.call("End", "(sxxbb)", *arguments)
        assert child.poll() is None

        assert monitor.call("End", "(sxxbb)", monitor.source, pid, start_ticks, False, True) == ("done",)
        assert child.wait() == -signal.SIGTERM


def test_unloading_and_muting(machine, gpu, offer):
    with ScriptedOllama(machine) as ollama, offer("--server", ollama.url) as monitor:
        (model,) = wait_for(lambda: monitor.get("Models"))
        assert model == (monitor.source, ollama.url, "qwen3:14b", "loaded", True)
        assert monitor.call("Unload", "(sss)", *model[:3]) == ("done",) and not ollama.models
        wait_for(lambda: not monitor.get("Models"))

        monitor.call("Mute", "(b)", True)
        assert wait_for(lambda: monitor.get("MutedUntil")) > time.time() + 3000
        monitor.call("Mute", "(b)", False)
        wait_for(lambda: monitor.get("MutedUntil") == 0 and get_setting("muted-until") == "int64 0")


def test_serve_leaves_the_app_its_name_and_hands_its_own_over(desktop, machine, gpu):
    with start_serve(machine) as serve:
        wait_for(lambda: desktop.has_name(NAME))
        assert not desktop.has_name(APP_ID)
        with desktop.launch("--sysroot", machine.root) as app:
            assert app.window
            serve.stop()
            wait_for(lambda: app.watchers and desktop.has_name(NAME))
            assert wait_for(Monitor(desktop, machine).list_gpus)[0]["Id"] == gpu.address


def test_serve_outlives_its_bus(desktop, machine, gpu):
    socket = desktop.dir / "second-bus"
    bus = desktop.start("dbus-daemon", "--nofork", f"--config-file={desktop.dir}/bus.conf",
                        f"--address=unix:path={socket}")
    wait_for(socket.exists)
    with Serve(machine, "--sysroot", machine.root, "--json", prefix=[],
               env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={socket}"}) as serve:
        pass_samples(gpu, 5)
        desktop.stop(bus)
        pass_samples(gpu, 5)
        gpu.set_memory(vram=15 * GIB)
        assert serve.wait_for_events(1)[0]["event"] == "begin"


def test_nothing_unconfirmed_is_ended_on_a_machine_that_is_lost(desktop, machine, tmp_path):
    write(tmp_path / "bin/ssh", "#!/bin/sh\nexit 255\n")
    (tmp_path / "bin/ssh").chmod(0o755)
    with Serve(machine, "--connect", "farm", has_bus=True, prefix=[],
               env={"PATH": f"{tmp_path}/bin"}) as serve:
        serve.wait_for_error("no connection")
        wait_for(lambda: desktop.has_name(NAME))
        with pytest.raises(GLib.Error, match="Unconfirmed"):
            Monitor(desktop, machine).call("End", "(sxxbb)", "ssh:farm", 7, -1, False, False)
