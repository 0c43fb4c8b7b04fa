"""`probe` names the limit that was planted, keeps to its bounds and frees what it took."""

import errno
import json
import re
import signal

import pytest

SCENARIO = "twins"


def report(guest, name, status):
    assert guest.status(f"probe-{name}") == status, guest.text(f"probe-{name}.err")
    return json.loads(guest.text(f"probe-{name}.out"))


def capability(guest, name):
    return int(re.search(rf"\b{name}:\s+(\d+)", guest.output("probe-caps"))[1])


@pytest.mark.parametrize(
    ("name", "limit", "error", "least", "most"),
    [
        ("memlock", "memlock", errno.ENOMEM, 1 << 20, 1 << 20),
        ("maps", "vm.max_map_count", errno.ENOMEM, 300, 500),  # Soft-RoCE maps two queues for each pair.
        ("cgroup", "cgroup", errno.EAGAIN, 98, 98),  # The protection domain and completion queue count too.
    ],
)
def test_a_host_limit_is_named(guest, name, limit, error, least, most):
    result = report(guest, name, 1)
    assert (result["stopped_by"], result["errno"]) == (limit, error)
    assert least <= result["reached"] <= most


@pytest.mark.parametrize(("name", "reached"), [("count", 50), ("amount", 40 << 20), ("depth", 1000)])
def test_max_bounds_it(guest, name, reached):
    result = report(guest, name, 0)
    assert (result["stopped_by"], result["reached"], result["errno"]) == ("bound", reached, None)


def test_memory_and_time_bound_it(guest):
    result = report(guest, "memory", 0)
    assert result["stopped_by"] == "bound"
    assert "--max-memory" in result["fix"]
    assert re.search(r"stopped by +bound.*\nnext .*--timeout", guest.output("probe-time"))


def test_the_device_gives_what_it_advertises(guest):
    result = report(guest, "device", 0)
    depth = capability(guest, "max_qp_wr")
    assert (result["stopped_by"], result["reached"], result["advertised"]) == ("device", depth, depth)
    assert report(guest, "count", 0)["advertised"] == capability(guest, "max_qp")


def test_a_wrong_name_is_told_the_right_ones(guest):
    assert guest.status("probe-misnamed") == 2
    assert "this host has rxe0, rxe1, rxe2" in guest.text("probe-misnamed.err")


def test_nothing_is_kept_even_after_ctrl_c(guest):
    assert guest.status("probe-interrupted") == 128 + signal.SIGINT
    assert re.search(r"interrupted at [1-9].* everything is freed", guest.text("probe-interrupted.err"))
    assert guest.json("probe-resources-after") == guest.json("probe-resources-before")
