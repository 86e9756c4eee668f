"""spillwayctl serve --listen, with the real Prometheus and with clients that misbehave."""

import contextlib
import http.client
import json
import re
import socket
import subprocess
import threading
import urllib.parse

import pytest

from support.machine import GIB, write
from support.programs import PATIENCE_S, SOURCE, ctl, wait_for
from support.serve import Serve
from support.servers import find_program, free_port
from support.story import Story


def ask(port, path="/metrics", method="GET", host="127.0.0.1", **parts):
    """The status and the text, or None if nothing answers."""
    with contextlib.closing(http.client.HTTPConnection(host, port, timeout=PATIENCE_S)) as connection:
        with contextlib.suppress(ConnectionError):
            connection.request(method, path, **parts)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()


@contextlib.contextmanager
def listen(machine, address=""):
    port = free_port()
    options = "--sysroot", machine.root, "--json", "--listen", f"{address}{port}"
    with Serve(machine, *options, prefix=[]) as serve:
        wait_for(lambda: (ask(port, host=address[:-1] or "127.0.0.1") or [0])[0] == 200, "metrics")
        yield serve, port
        assert serve.errors == []


@contextlib.contextmanager
def scraping(port, folder):
    """Yields a function that asks the real Prometheus, once that has scraped the port."""
    def query(path, **parameters):
        status, text = ask(own_port, f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}") or (0, "")
        data = status == 200 and json.loads(text)["data"]
        return data["result"] if isinstance(data, dict) else data

    own_port = free_port()
    write(folder / "config.yml", json.dumps({"scrape_configs": [
        {"job_name": "gpu", "scrape_interval": "1s",
         "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}]}))
    with subprocess.Popen([find_program("prometheus"), f"--config.file={folder}/config.yml",
                           f"--storage.tsdb.path={folder}/tsdb",
                           f"--web.listen-address=127.0.0.1:{own_port}"]) as prometheus:
        try:
            wait_for(lambda: query("query", query="spillway_gpus"), "a scrape")
            yield query
        finally:
            prometheus.kill()


def test_prometheus_scrapes_it_and_answers_every_query_of_the_dashboard(tmp_path):
    dashboard = json.loads((SOURCE / "data/prometheus/spillway-dashboard.json").read_text())
    story, port = Story(tmp_path / "idle.jsonl"), free_port()
    story.gpu = {"busy_percent": 0}
    story.add("explore.ipynb", "script", 9 * GIB, user="user1", busy_percent=0, idle_s=7200)
    story.wait(600)
    write(story.path, "\n".join(story.lines))
    with Serve(None, "--replay", story.path, "--listen", port, prefix=[]), scraping(port, tmp_path) as query:
        (series,) = query("query", query="spillway_gpu_free_bytes")
        assert (series["metric"]["gpu"], int(series["value"][1])) == ("gpu", 15 * GIB)

        metric, label = re.findall(r"\w+", dashboard["templating"]["list"][1]["query"])[1:]
        (instance,) = query(f"label/{label}/values", **{"match[]": metric})
        for target in [target for panel in dashboard["panels"] for target in panel["targets"]]:
            (series,) = query("query", query=target["expr"].replace("$instance", instance))
            assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= set(series["metric"])


def test_it_answers_nothing_but_the_metrics(machine, gpu):
    with listen(machine) as (_, port):
        gpu.set_memory(vram=3 * GIB)
        wait_for(lambda: f'spillway_gpu_free_bytes{{gpu="{gpu.address}"}} {13 * GIB}' in ask(port)[1])
        for path in ("/", "/metrics/x", "/metricsx", "/history"):
            assert ask(port, path) == (404, "")
        assert ask(port, method="POST", body="x") == (405, "")
        assert ask(port, headers={"Range": "bytes=0-99999"})[0] == 200


@pytest.mark.parametrize("address, answers, refuses", [("", "127.0.0.1", "127.0.0.2"),
                                                       ("127.0.0.2:", "127.0.0.2", "127.0.0.1")])
def test_it_binds_only_where_it_was_told_to(machine, gpu, address, answers, refuses):
    with listen(machine, address) as (_, port):
        assert ask(port, host=answers) and not ask(port, host=refuses)


@pytest.mark.parametrize("value", ["", "0", "65536", ":9835", "*:9835", "0:9835", "farm:9835",
                                   "::1", "127.0.0.1"])
def test_a_bad_address_is_refused(value):
    assert "neither a port" in ctl("serve", "--demo", f"--listen={value}", status=2).stderr


def test_a_port_in_use_ends_it_at_the_start(machine, gpu):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = ctl("serve", "--sysroot", machine.root, "--listen", taken.getsockname()[1], status=3)
    assert "already in use" in result.stderr and result.stderr.count("\n") == 1


def send_for_ever(port, start, again):
    with socket.create_connection(("127.0.0.1", port), PATIENCE_S) as client:
        with contextlib.suppress(ConnectionError):
            client.sendall(start)
            while True:
                client.sendall(again * 4096)


ENDLESS = [
    (b"GET /", b"a"),
    (b"", b"\r\n"),
    (b"GET /metrics HTTP/1.1\r\n", b"A: b\r\n"),
    (b"POST /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 999999999999\r\n\r\n", b"a"),
    (b"POST /metrics HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n", b"1\r\na\r\n"),
    (b"POST /metrics HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n", b"A: b\r\n"),
]


def test_bad_clients_delay_nobody_and_are_cut_off(machine, gpu):
    with listen(machine) as (serve, port), contextlib.ExitStack() as stack:
        silent = [stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE_S))
                  for _ in range(70)]
        silent[-1].sendall(b"GET /met")
        endless = [threading.Thread(target=send_for_ever, args=(port, *texts), daemon=True)
                   for texts in ENDLESS]
        for thread in endless:
            thread.start()

        gpu.set_memory(vram=15 * GIB)
        serve.wait_for_events(1)
        assert ask(port)[0] == 200

        wait_for(lambda: not any(thread.is_alive() for thread in endless), "the endless clients' end")
        for client in silent:
            with contextlib.suppress(ConnectionError):
                assert not client.recv(100).startswith(b"HTTP/1.1 200")
        assert ask(port)[0] == 200
