"""`doctor` on a real kernel, and its self-test with a real dumb buffer."""

import json

from support.doctor import find, severities

from .user import User


def doctor(user, *arguments, status=0):
    return json.loads(user.ctl("doctor", "--json", *arguments, status=status).output)["checks"]


def test_it_says_why_there_are_no_figures(user):
    checks = doctor(user, status=1)
    assert "virtual" in find(checks, "no-memory-figures")["message"]
    assert not {"node-access", "hidepid", "container", "unfinished"} & set(severities(checks))


def test_the_self_test_sees_its_child_come_and_go_and_says_what_it_cannot_compare(user):
    checks = doctor(user, "--test")
    assert severities(checks) == {"test-take": "ok", "test-free": "note", "test-process": "note",
                                  "test-release": "ok"}
    assert "DUMB" in checks[0]["message"] and "is listed" in find(checks, "test-process")["message"]


def test_a_user_outside_the_nodes_group(guest, alice):
    guest.shell("cp /etc/group /tmp/group; sed -i s/:44:alice/:44:/ /etc/group")
    try:
        assert "usermod -aG video alice" in find(doctor(alice, status=1), "node-access")["remedy"]
        assert "Permission denied" in doctor(alice, "--test")[0]["message"]
    finally:
        guest.shell("cp /tmp/group /etc/group")


def test_hidepid_and_a_container(guest, alice):
    hidden = {"setup": "mount -t proc -o hidepid=2 proc /proc"}
    assert severities(doctor(alice.inside(**hidden), status=1))["hidepid"] == "warning"
    assert "hidepid" not in severities(doctor(User(guest, "root").inside(**hidden), status=1))
    assert "container" in severities(doctor(alice.inside("--pid", "--fork", "--mount-proc"), status=1))
