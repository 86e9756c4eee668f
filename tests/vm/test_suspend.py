"""Processes that are stopped, as by Ctrl+Z."""

from .user import list_pids


def stop(guest, pid):
    guest.shell(f"kill -STOP {pid}; until grep -q '^State:.T' /proc/{pid}/status; do sleep 0.01; done")


def test_watch_catches_up_without_a_burst(guest, user, node):
    leaving = user.client(node)
    watcher = user.watch()
    assert list_pids(watcher.after(1)) == [leaving.pid]

    stop(guest, watcher.process.pid)
    leaving.exit()
    coming = user.client(node)
    # For longer than it takes a read to count as stalled.
    guest.shell("sleep 2")
    stopped_until = guest.agent.read_clock()
    guest.shell(f"kill -CONT {watcher.process.pid}")

    first = watcher.first_after(stopped_until)
    assert list_pids(first) == [coming.pid] and first["devices"][0]["state"] == "active"
    later = [watcher.next() for _ in range(5)]
    assert later[-1]["boottime_s"] - first["boottime_s"] > 3 * first["interval_s"]


def test_a_stopped_client_stays_listed_and_can_be_killed(guest, user, node):
    client = user.client(node)
    watcher = user.watch()
    stop(guest, client.pid)
    assert list_pids(watcher.after(3)) == [client.pid]

    user.ctl("end", client.pid, "--force")
    assert client.process.wait() == -9 and list_pids(watcher.after(1)) == []
