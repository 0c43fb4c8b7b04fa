"""Two guests on one cable: the same hardware and settings under other names, addresses and slots."""

import json

import pytest

SCENARIO = "twins"


def names(snapshot):
    devices = snapshot["device"]
    return {
        snapshot["host"]["name"],
        *devices,
        *snapshot["netdev"],
        *(device["node_guid"] for device in devices.values()),
        *(device["pci"]["address"] for device in devices.values() if "pci" in device),
        *(address for netdev in snapshot["netdev"].values() for address in netdev.get("addresses", [])),
    }


def test_the_twins_talk_rdma_and_share_no_name(guest):
    assert guest.output("rping").count("ping data") == 3
    assert names(guest.snapshot("node1")).isdisjoint(names(guest.snapshot("node2")))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("node1", "node2"),
        ("node2", "node1"),
        ("node1", "node1-user"),
        ("node1-user", "node2"),
        ("node1-user", "node2-user"),
    ],
)
def test_no_difference(guest, a, b):
    guest.assert_same(a, b)


def test_what_needs_root_is_listed_as_not_compared(guest):
    assert "max_read_request" in str(guest.assert_same("node1", "node1-user")["not_compared"])
    assert "max_read_request" not in str(guest.assert_same("node1", "node2")["not_compared"])


def test_fault_is_found_across_names(guest):
    status, report = guest.audit("diff", "node1", "small-mtu")
    (difference,) = report["differences"]
    assert (status, difference["fact"], difference["a"], difference["b"]) == (1, "netdev.*.mtu", 9000, 1500)
    assert {"a": "bond0", "b": "uplink"} in difference["subjects"]


@pytest.mark.parametrize("name", ["node1", "node2", "node1-user", "node2-user"])
def test_check_passes_a_healthy_node(guest, name):
    report = guest.json(f"check-{name}")
    assert (report["verdict"], report["findings"]) == ("pass", [])


def severities(report):
    return {finding["rule"]: finding["severity"] for finding in report["findings"]}


def test_live_check_warns_of_a_low_login_memlock(guest):
    assert severities(json.loads(guest.text("check-low-memlock.out")))["memlock-low"] == "warning"


def test_a_slurmd_with_64_kib_of_memlock_fails_check(guest):
    report = json.loads(guest.text("check-low-memlock.out"))
    assert (guest.status("check-low-memlock"), report["verdict"]) == (1, "fail")
    assert severities(report)["memlock-service"] == "error"


def test_low_login_memlock_fails_a_node_that_has_verbs_users(guest, tmp_path):
    baseline = tmp_path / "baseline.toml"
    baseline.write_text("format = 1\n[declare]\nverbs_users = true\n")
    assert guest.audit("check", "node2", "--baseline", baseline)[0] == 0
    status, report = guest.audit("check", "low-memlock", "--baseline", baseline)
    assert (status, report["verdict"], severities(report)["memlock-low"]) == (1, "fail", "error")


BASELINE = """
format = 1

[expect]
"limits.login.memlock.soft" = "unlimited"

[[devices]]
name = "soft-RoCE"
match = { driver = "rdma_rxe" }
count = 3
[devices.expect]
"port.*.state" = "active"
"port.*.net.mtu" = 9000
"""


@pytest.mark.parametrize(
    ("name", "rules"), [("node1", []), ("node2-user", []), ("small-mtu", ["baseline", "roce-mtu-small"])]
)
def test_baseline_passes_the_good_nodes_and_fails_the_bad(guest, tmp_path, name, rules):
    (tmp_path / "baseline.toml").write_text(BASELINE)
    status, report = guest.audit("check", name, "--baseline", tmp_path / "baseline.toml")
    assert [finding["rule"] for finding in report["findings"]] == rules
    assert status == (1 if rules else 0)
