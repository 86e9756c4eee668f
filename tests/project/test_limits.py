"""The manual's limits on options, snapshots, servers, claims and output: at each, and past it."""

import contextlib
import json
import os
import re
import socket
import time

import pytest

from support import bulk, history
from support.limits import CAPS, ROWS, TABLES, capped, limit, list_cuts
from support.machine import GIB, MIB, write
from support.programs import PATIENCE_S, SOURCE, SPILLWAYCTL, wait_for
from support.serve import Serve
from support.servers import Handler, ScriptedServer, free_port


@pytest.fixture
def replay(tmp_path):
    def run(*arguments, status=0, **keys):
        path = bulk.record(tmp_path / "recording", bulk.snapshot(**keys))
        return capped(*arguments, "--replay", path, status=status)
    return run


@pytest.fixture
def reread(replay):
    return lambda **keys: json.loads(replay("status", "--json", **keys).stdout)


def test_each_row_of_the_table_has_a_test():
    sources = [path.read_text() for path in SOURCE.glob("tests/project/test?*limits.*")]
    named = set(re.findall(r'"([A-Z`l][^"\n]{4,})"', "\n".join(sources)))
    assert len(ROWS) == len(re.findall(r"^\| (?!\*|What \|)", TABLES, re.MULTILINE))
    assert [name for name, _ in ROWS if not any(map(name.startswith, named))] == []


@pytest.mark.parametrize("what, option, form, words", [
    ("`--interval`", "--interval", "{}", "0.1 to 60"),
    ("A size, as in", "--low", "{}B", "too large"),
    ("A size as a share", "--low", "{}%", "more than 100%"),
])
def test_an_option(replay, what, option, form, words):
    assert "free" in replay(option, form.format(limit(what))).stdout
    assert words in replay(option, form.format(limit(what) + 1), status=2).stderr


def test_the_shortest_interval(replay):
    assert "free" in replay("--interval", "0.1").stdout
    assert "0.1 to 60" in replay("--interval", "0.099", status=2).stderr


def test_the_gpus_of_a_run(machine):
    def refuse(count):
        return capped("run", "--sysroot", machine.root, "--gpus", count, "--", "true", status=125).stderr

    most = limit("`run --gpus`")
    machine.add_radeon()
    assert f"from 1 to {most}" not in refuse(most)
    assert f"from 1 to {most}" in refuse(most + 1) and f"from 1 to {most}" in refuse(0)


def test_the_path_of_a_socket(machine):
    def ask(length, **options):
        address = "unix:/" + "s" * (length - 1)
        return capped("--json", "--sysroot", machine.root, "--server", address, **options)

    most = limit("The path of a server's socket")
    machine.add_radeon()
    assert len(json.loads(ask(most).stdout)["servers"]) == 1
    assert f"at most {most} bytes" in ask(most + 1, status=2).stderr


def test_a_line(tmp_path):
    path, text = tmp_path / "recording", json.dumps(bulk.snapshot())
    path.write_text(text.ljust(limit("A line")) + "\n")
    assert "free" in capped("--replay", path).stdout
    path.write_text(text.ljust(limit("A line") + 1) + "\n")
    assert "longer than 16 MiB" in capped("--replay", path, status=3).stderr


def test_nesting(replay):
    def nest(levels):
        return json.loads("[" * levels + "]" * levels)

    assert "free" in replay(more=nest(limit("Nesting") - 1)).stdout
    assert "nested too deeply" in replay(more=nest(limit("Nesting")), status=3).stderr


def pad(whole, n_values=0, n_containers=0):
    """Adds numbers, or else lists, until `whole` has that many."""
    def count(value):
        items = list(value.values()) if isinstance(value, dict) else value
        if not isinstance(items, list):
            return 0, 0
        counts = list(map(count, items))
        return max(len(items), 1) + sum(pair[0] for pair in counts), 1 + sum(pair[1] for pair in counts)

    padded = {**whole, "more": [0]}
    values, containers = count(padded)
    padded["more"] += [0] * (n_values - values) + [[]] * (n_containers - containers)
    return padded


@pytest.mark.parametrize("what, create", [
    ("Values in one JSON", lambda count: pad(bulk.snapshot(), n_values=count)),
    ("Objects and lists in one", lambda count: pad(bulk.snapshot(), n_containers=count)),
    ("Members of one JSON", lambda count: bulk.snapshot(more=dict.fromkeys(range(count), 0))),
], ids=["values", "containers", "members"])
def test_the_values_of_a_snapshot(replay, what, create):
    assert "free" in replay(**create(limit(what))).stdout
    assert "too many values" in replay(**create(limit(what) + 1), status=3).stderr


@pytest.mark.parametrize("what, create", [
    ("Damaged lines", lambda count: "x\n" * count),
    ("Bytes in those lines", lambda count: "x" * count + "\nx\n"),
], ids=["lines", "bytes"])
def test_damage_in_a_recording(tmp_path, what, create):
    def read(count, **options):
        first, last = (json.dumps(bulk.snapshot(second)) + "\n" for second in (1, 2))
        (tmp_path / "recording").write_text(first + create(count) + last)
        return capped("--json", "--replay", tmp_path / "recording", **options)

    assert json.loads(read(limit(what)).stdout)["boottime_s"] == 2
    assert "line 2: This is not valid JSON" in read(limit(what) + 1, status=3).stderr


def test_the_warnings_of_a_recording(tmp_path):
    def list_warnings(count):
        lines = [json.dumps(bulk.snapshot(second)) for second in range(count + 1)]
        (tmp_path / "recording").write_text("\nx\n".join(lines))
        return capped("--replay", tmp_path / "recording").stderr.splitlines()

    most = limit("Warnings of skipped")
    whole, cut = list_warnings(most), list_warnings(most + 1)
    assert len(whole) == most and cut[:most] == whole and "More lines" in cut[most]


def test_zero_bytes_in_a_recording(tmp_path):
    """They are counted by the chunk, so the limit holds to within one."""
    def read(size, **options):
        path = bulk.record(tmp_path / "recording", bulk.snapshot())
        os.truncate(path, path.stat().st_size + size)
        return capped("--replay", path, **options)

    assert "free" in read(limit("Empty lines") - MIB // 8).stdout
    assert "zero bytes" in read(limit("Empty lines") + MIB // 8, status=3).stderr


def test_devices(replay, reread):
    devices = [bulk.device(number) for number in range(limit("Devices in") + 1)]
    assert len(reread(devices=devices[1:])["devices"]) == limit("Devices in")
    assert "too many devices" in replay(devices=devices, status=3).stderr


@pytest.mark.parametrize("key, what, create", [
    ("problems", "Problems, servers or", lambda number: {"message": f"Number {number}."}),
    ("servers", "Problems, servers or", lambda number: {"url": f"unix:/{number}"}),
    ("models", "Problems, servers or", lambda number: {"server": "unix:/a", "name": f"m{number}"}),
    ("claims", "Records of claims", bulk.claim),
], ids=["problems", "servers", "models", "claims"])
def test_a_list_of_a_snapshot(reread, key, what, create):
    most = limit(what)
    items = [create(number) for number in range(most + 1)]
    whole, cut = reread(**{key: items[:most]}), reread(**{key: items})

    assert len(whole[key]) == most and list_cuts(whole) == []
    assert [item for item in cut[key] if item.get("code") != "cut-short"] == whole[key]
    (message,) = list_cuts(cut)
    assert f"first {most} items of “{key}”" in message
    assert list_cuts(reread(**cut)) == [message]


@pytest.mark.parametrize("key, create", [
    ("throttle_reasons", list),
    ("temperatures_c", lambda names: dict.fromkeys(names, 50)),
], ids=["list", "map"])
def test_a_list_of_a_device(replay, reread, key, create):
    def list_devices(count):
        return [bulk.device(number, **{key: create(map(str, range(count)))}) for number in range(2)]

    most = limit("Items in a list")
    whole, cut = reread(devices=list_devices(most)), reread(devices=list_devices(most + 1))

    assert len(whole["devices"][0][key]) == most and list_cuts(whole) == []
    assert cut["devices"] == whole["devices"] and len(list_cuts(cut)) == 1
    assert f"Only the first {most} items" in replay(devices=list_devices(most + 1)).stdout


def test_a_list_of_a_process(reread):
    most = limit("Items in a list")
    process = {"pid": 1, "engines_percent": dict.fromkeys(range(most + 1), 1)}
    cut = reread(devices=[bulk.device(processes=[process])])

    assert len(cut["devices"][0]["processes"][0]["engines_percent"]) == most
    assert "“engines_percent”" in list_cuts(cut)[0]


def test_numbers_and_texts(reread):
    number = limit("A number in JSON")
    text, name = "a" * limit("A text"), "b" * limit("The name of an engine")
    at, past = reread(devices=[
        bulk.device(0, gtt_total=number, name=text, temperatures_c={name: 50}, driver=text[2:] + "ü"),
        bulk.device(1, gtt_total=number + 1, name=text + "a", temperatures_c={name + "b": 50},
                    driver=text[1:] + "ü")])["devices"]

    assert (at["gtt_total"], past["gtt_total"]) == (number, None)
    assert at["name"] == past["name"] == text and at["temperatures_c"] == past["temperatures_c"] == {name: 50}
    assert (at["driver"], past["driver"]) == (text[2:] + "ü", text[1:])


def test_what_a_login_script_prints(machine, tmp_path):
    def connect(n_lines, **options):
        write(tmp_path / "bin/ssh", f"#!/bin/sh\nseq {n_lines}\n"
                                    f"exec {SPILLWAYCTL} watch --json --stdin --sysroot {machine.root}")
        (tmp_path / "bin/ssh").chmod(0o755)
        return capped("--connect", "farm", env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}, **options)

    machine.add_radeon()
    assert "15.0 GiB free" in connect(limit("Lines that a login")).stdout
    assert "not valid JSON" in connect(limit("Lines that a login") + 1, status=3).stderr


def ask_server(machine, reply, **options):
    """Returns the snapshot, and the requests that the server got."""
    with ScriptedServer({"/running": reply}) as server:
        result = capped("--json", "--sysroot", machine.root, "--server", server.url, **options)
    return json.loads(result.stdout), server.requests


def list_running(*names):
    return {"running": [{"model": name, "state": "ready"} for name in names]}


def test_the_models_of_a_server(machine):
    most = limit("Loaded models")
    machine.add_radeon()
    whole, cut = (ask_server(machine, list_running(*map(str, range(count))))[0] for count in (most, most + 1))

    assert len(whole["models"]) == len(cut["models"]) == most and whole["problems"] == []
    assert f"first {most} models of llama-swap" in list_cuts(cut)[0] and cut["servers"][0]["answering"]


def test_the_longest_reply_and_name_of_a_server(machine):
    name = "m" * limit("The name of a server's model")
    machine.add_radeon()
    reply = json.dumps(list_running(name, name + "m")).ljust(limit("A server's reply")).encode()

    assert [model["name"] for model in ask_server(machine, reply)[0]["models"]] == [name]


@pytest.mark.parametrize("what, kind", [("Values in a server's", "n_values"),
                                        ("Objects and lists in a server's", "n_containers")])
def test_the_values_of_a_reply(machine, what, kind):
    machine.add_radeon()
    at, past = (ask_server(machine, pad(list_running("a"), **{kind: count}))[0]["servers"][0]
                for count in (limit(what), limit(what) + 1))

    assert at["answering"] and not past["answering"] and "too many values" in past["problem"]


def test_informational_replies(machine):
    def is_answering(count):
        class Talkative(Handler):
            def send_response(self, status):
                self.wfile.write(b"HTTP/1.1 102 Processing\r\n\r\n" * count)
                super().send_response(status)

        with ScriptedServer({"/running": list_running()}) as server:
            server.server.RequestHandlerClass = Talkative
            result = capped("--json", "--sysroot", machine.root, "--server", server.url)
        return json.loads(result.stdout)["servers"][0]["answering"]

    machine.add_radeon()
    assert is_answering(limit("Informational")) and not is_answering(limit("Informational") + 1)


def test_an_api_key(machine):
    key = "k" * limit("An API key")
    machine.add_radeon()
    sent = [ask_server(machine, list_running(), env={"SPILLWAY_API_KEY": given})[1][0].key
            for given in (key, key + "k")]

    assert sent == [f"Bearer {key}", None]


UNREAD = "more claims than can be read"


def get_claimed(machine):
    """In MiB, and whether it was said that some are missing."""
    result = capped("free", "--json", "--sysroot", machine.root)
    assert result.stderr.count(UNREAD) <= 1
    return json.loads(result.stdout)["claimed"] // MIB, UNREAD in result.stderr


def test_the_records_of_claims(machine):
    most, gpu = limit("Records of claims"), machine.add_radeon()
    with bulk.hold_claims(machine, [gpu.address] * 64, most // 64) as folder:
        assert get_claimed(machine) == (most, False)
        with bulk.hold_claim(folder / "claim-last", bulk.format_claim("claim-last", [gpu.address])):
            assert get_claimed(machine) == (most, True)


def test_the_file_of_a_claim(machine):
    most, path = limit("The file of one claim"), machine.root / "run/spillway-claims/claim-0"
    text = bulk.format_claim(path.name, [machine.add_radeon().address])
    for size in (most, most + 1):
        with bulk.hold_claim(path, text.ljust(size, "\n")):
            assert get_claimed(machine) == (1, size > most)


def test_the_label_of_a_claim(machine):
    label, path = "j" * limit("A label"), machine.root / "run/spillway-claims/claim-0"
    text = bulk.format_claim(path.name, [machine.add_radeon().address])
    for given in (label, label + "j"):
        with bulk.hold_claim(path, text.replace("job", given)):
            (claim,) = json.loads(capped("--json", "--sysroot", machine.root).stdout)["claims"]
        assert claim["label"] == label


def test_the_files_in_a_folder_of_claims(machine):
    most, folder = limit("Files in a folder of claims"), machine.root / "run/spillway-claims"
    machine.add_radeon()
    bulk.fill(folder, most)
    assert get_claimed(machine) == (0, False)
    (folder / "last").touch()
    assert get_claimed(machine) == (0, True)


def test_claims_inside_one_another(replay):
    def get_owed(levels):
        claims = [bulk.claim(level, parent=f"claim-{level - 1}", size=level * MIB)
                  for level in range(1, levels + 1)]
        return json.loads(replay("free", "--json", claims=claims).stdout)["claimed"] // MIB

    most = limit("Claims inside")
    assert get_owed(most) == get_owed(most + 1) == most


def test_the_jobs_that_status_names(replay):
    most = limit("Jobs that `status`")
    whole, cut = (replay(claims=list(map(bulk.claim, range(count)))).stdout for count in (most, most + 1))

    assert whole.count(" claims ") == cut.count(" claims ") == most
    assert "more job" not in whole and "1 more job." in cut


def test_the_holders_in_the_metrics(replay):
    most = limit("Holders of a GPU in the metrics")
    text = replay("metrics", devices=[bulk.device(processes=bulk.processes(most + 1))]).stdout

    assert text.count("gpu_holder_bytes{") == most


def test_the_peaks_of_the_history():
    def show(count):
        history.query("DELETE FROM minutes")
        history.add_minutes(1, start_ms, start_ms + count * 60000, lambda _: GIB)
        history.query("UPDATE minutes SET holder_1 = 100 + (time_ms - ?) / 60000, holder_2 = NULL,"
                      " holder_3 = NULL, holder_4 = NULL, holder_5 = NULL", start_ms)
        return capped("history").stdout.partition("Peaks")[2]

    most, start_ms = limit("Peaks in the table"), (int(time.time()) // 60 - 30) * 60000
    history.install_sample()
    history.query("DELETE FROM samples")
    for number in range(most + 1):
        history.query("INSERT INTO labels VALUES (?, ?, 0)", 100 + number, f"job{number}")
    whole, cut = show(most), show(most + 1)

    assert whole.count("job") == cut.count("job") == most
    assert "are shown" not in whole and f"The first {most} of {most + 1} are shown." in cut


def test_the_port_of_the_metrics_server(machine):
    def listen(port, **options):
        return capped("serve", "--sysroot", machine.root, "--listen", port, **options).stderr

    most = limit("The port of")
    machine.add_radeon()
    with socket.create_server(("127.0.0.1", most)):
        assert "already in use" in listen(most, status=3)
    assert "neither a port" in listen(most + 1, status=2)


def test_the_clients_of_the_metrics_server(machine):
    def connect():
        return stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE_S))

    def is_answered(client, body=b""):
        head = b"GET /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(body)
        with contextlib.suppress(ConnectionError):
            client.sendall(head + body)
            return client.recv(100).startswith(b"HTTP/1.1 200")
        return False

    def is_up():
        with contextlib.suppress(ConnectionError):
            return is_answered(connect())

    port, body = free_port(), b"a" * limit("The body of a request")
    machine.add_radeon()
    with Serve(machine, "--sysroot", machine.root, "--listen", port, prefix=CAPS), \
            contextlib.ExitStack() as stack:
        wait_for(is_up)
        assert is_answered(connect(), body) and not is_answered(connect(), body + b"a")

        stack.close()
        clients = [connect() for _ in range(limit("Connections to") + 1)]
        assert is_answered(clients[-1]) and is_answered(clients[1]) and not is_answered(clients[0])


def test_the_hosts_of_one_view():
    hosts = [f"--connect=h{number}" for number in range(limit("Hosts of a repeated") + 1)]
    assert "at most" in capped("status", *hosts, status=2).stderr
    assert "one machine" in capped("history", *hosts[1:], status=2).stderr
