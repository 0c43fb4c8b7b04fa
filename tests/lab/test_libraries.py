"""Which libibverbs is loaded, and what is said when it cannot be, or lacks something."""

SCENARIO = "agreement"


def test_the_callers_library_path_does_not_replace_the_hosts_library(guest):
    node, private = guest.snapshot("node"), guest.snapshot("private-library")
    assert private["stack"]["verbs_library"] == node["stack"]["verbs_library"]
    assert private["device"]["rxe0"]["verbs"] == {"listed": True}
    assert private["device"]["rxe0"]["caps"] == node["device"]["rxe0"]["caps"]


def test_snapshot_says_why_the_library_does_not_load(guest):
    verbs = guest.snapshot("damaged-library")["device"]["rxe0"]["verbs"]
    assert verbs["listed"] is False
    assert verbs["open_error"].endswith("libibverbs.so.1: file too short")


def test_probe_says_why_the_library_does_not_load(guest):
    assert guest.status("damaged-library-probe") == 2
    assert "libibverbs.so.1: file too short" in guest.text("damaged-library-probe.err")


def test_a_device_without_rc_is_probed_with_ud(guest):
    result = guest.json("no-rc-probe")
    assert (result["stopped_by"], result["reached"]) == ("bound", 20)
