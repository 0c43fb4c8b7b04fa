"""InfiniBand ports and IPoIB, from the kernel's ib_core and ib_ipoib over labnic/hca.c; also adapters and mqprio."""

import pytest

SCENARIO = "agreement"


@pytest.fixture(scope="module")
def node(guest):
    return guest.snapshot("infiniband")


@pytest.fixture(scope="module")
def links(guest):
    return {link["ifname"]: link for link in guest.json("infiniband-ip")}


@pytest.mark.parametrize("number", [1, 2])
def test_ports_agree_with_rdma_link(guest, node, number):
    (tool,) = (row for row in guest.json("infiniband-link") if (row["ifname"], row.get("port")) == ("hca0", number))
    port = node["device"]["hca0"]["port"][str(number)]
    names = ("lid", "sm_lid", "lmc", "subnet_prefix")
    assert {name: port[name] for name in names} == {name: tool[name] for name in names}
    assert (port["link_layer"], port["state"], port["netdev"]) == ("infiniband", "active", f"ib{number - 1}")


def test_rate_and_tables(node):
    port = node["device"]["hca0"]["port"]["1"]
    assert (port["rate_gbps"], port["lanes"], port["speed"], port["sm_sl"]) == (100, 2, "hdr", 3)
    assert port["pkey"] == {"0": "0xffff", "1": "0x8001", "3": "0x0002"}
    assert (port["guid"], list(port["gid"])) == ("0002:c903:00ab:cd01", ["0"])


@pytest.mark.parametrize("name", ["ib0", "ib0.8001", "data"])
def test_ipoib_agrees_with_ip(node, links, name):
    tool, netdev = links[name], node["netdev"][name]
    settings = tool["linkinfo"]["info_data"]
    assert netdev["ipoib"] == {
        "mode": settings["mode"],
        "pkey": f"{int(settings['key'], 16):#06x}",
        "umcast": int(settings["umcast"], 16) != 0,
    }
    assert (netdev["kind"], netdev["mtu"], netdev["mac"]) == ("ipoib", tool["mtu"], tool["address"])
    assert netdev.get("parent") == tool.get("link")


def test_ipoib_settings_that_netlink_lacks_come_from_files(node, links):
    assert "linkinfo" not in links["ib1"]
    assert node["netdev"]["ib1"]["ipoib"] == {"mode": "connected", "pkey": "0xffff", "umcast": False}


def test_a_speed_that_the_kernel_cannot_name_is_no_error(node):
    assert node["unread"]["netdev.ib1.speed_mbps"] == "unsupported"
    assert [name for name, reason in node["unread"].items() if reason == "error"] == []


def test_files_alone_find_both_kinds_of_child(guest):
    netdevs = guest.snapshot("infiniband-files")["netdev"]
    children = {name: (netdevs[name]["parent"], netdevs[name]["ipoib"]["pkey"]) for name in ("ib0.8001", "data")}
    assert children == {"ib0.8001": ("ib0", "0x8001"), "data": ("ib0", "0x8002")}


def test_an_adapter_without_a_device_has_its_devlink_facts(node):
    nic = node["device"]["rxe1"]
    assert list(node["adapter"]) == [nic["pci"]["address"]]
    assert node["adapter"][nic["pci"]["address"]]["devlink"] == nic["devlink"]
    assert nic["devlink"]["firmware_stored"] == "1.6.2"


def test_mqprio(node):
    assert [name for name, netdev in node["netdev"].items() if netdev.get("mqprio")] == ["bond0"]
