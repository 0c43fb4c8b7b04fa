"""Rules against reality: the operation fails and the rule fires; after the finding's own fix, neither does."""

import json
import re

import pytest

SCENARIO = "twins"
FAILURES = {
    "memlock-low": "reg_mr failed",
    "rdma-cgroup-limit": "ibv_(alloc_pd|create_cq) failed",
    "uverbs-permissions": "rdma_resolve_addr|RDMA_CM_EVENT_ADDR_ERROR|No such device",
    "provider-missing": "No such device|No RDMA devices",
    "rdma-cm-node-missing": "failed to create RDMA CM event channel",
    "pair-roce-mtu": "nvme-fabrics|failed to add controller",
}


def alarms(guest, name):
    findings = json.loads(guest.text(f"{name}-check.out"))["findings"]
    return {finding["rule"] for finding in findings if finding["severity"] != "advice"}


@pytest.mark.parametrize("rule", FAILURES)
def test_the_operation_fails_and_the_rule_fires(guest, rule):
    assert guest.status(f"{rule}-before-operation") != 0
    assert re.search(FAILURES[rule], guest.text(f"{rule}-before-operation.err"))
    assert alarms(guest, f"{rule}-before") == {rule}


@pytest.mark.parametrize("rule", FAILURES)
def test_the_suggested_fix_mends_both(guest, rule):
    guest.output(f"{rule}-fix")
    guest.output(f"{rule}-after-operation")
    assert alarms(guest, f"{rule}-after") == set()
    report = json.loads(guest.text(f"{rule}-after-check.out"))
    if rule.startswith("pair-"):  # The NVMe target still differs from the initiator in other ways.
        assert "netdev.*.mtu" not in [difference["fact"] for difference in report["differences"]]
    else:
        assert report["verdict"] == "pass"


def test_nvme_fails_with_error_881_and_then_discovers_the_target(guest):
    assert "Identify Controller failed (881)" in guest.output("nvme-log")
    assert re.search(r"subnqn:\s+lab\n", guest.output("pair-roce-mtu-after-operation"))
