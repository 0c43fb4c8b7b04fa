"""A real sos report and the real tools' output say what a live snapshot of the same guest says."""

import subprocess

import pytest
import tomllib

SCENARIO = "imports"

# Tools that know only PCI functions need these to find the software devices above them.
JOINING = "rdma.txt ip.txt ethtool.txt"


@pytest.mark.parametrize(
    ("inputs", "fewest"),
    [
        ("sos.tar.gz", 300),
        ("sos.tar.gz rdma.txt", 300),
        ("ibv_devinfo.txt", 170),
        ("ibstat.txt", 15),
        ("ibstatus.txt", 9),
        ("rdma.txt", 15),
        ("ip.txt", 15),
        ("ethtool.txt", 8),
        ("dcb.txt", 4),
        (f"devlink.txt {JOINING}", 60),
        (f"lspci.txt {JOINING}", 60),
        ("uname.txt", 3),
        ("sysctl.txt", 20),
        ("parameters.txt", 15),
    ],
)
def test_an_import_shows_no_difference(guest, tmp_path, inputs, fewest):
    imported = tmp_path / "imported.toml"
    command = [guest.binary, "import", *inputs.split(), "-o", imported]
    done = subprocess.run(command, cwd=guest.folder, capture_output=True, text=True, check=True)
    assert "contradiction" not in done.stderr
    status, report = guest.audit("diff", "node", imported)
    assert (status, report["differences"]) == (0, [])
    assert report["equal"] >= fewest


def test_ulimit_gives_the_limits_of_the_same_shell(guest):
    # A diff leaves these out, since a paste does not say whether root made it.
    subprocess.run([guest.binary, "import", "ulimit.txt", "-o", "ulimit.toml"], cwd=guest.folder, check=True)
    imported = tomllib.loads(guest.text("ulimit.toml"))["limits"]["process"]
    live = guest.snapshot("node")["limits"]["process"]
    assert imported == {resource: live[resource] for resource in ("memlock", "nofile", "stack")}
