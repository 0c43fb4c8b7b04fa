"""Files that are not snapshots, files saved in odd ways, output that cannot be written, and bad usage."""

import os
import re
import resource
import stat
import threading

import pytest
from nodes import roce_node, to_toml
from trees import write_tree

GOOD = to_toml(roce_node(1))


@pytest.fixture(autouse=True)
def good(tmp_path):
    (tmp_path / "good.toml").write_text(GOOD)
    write_tree(tmp_path / "tree", {"proc/sys/kernel/hostname": "n1\n", "proc/sys/kernel/osrelease": "6.1.0\n"})


def refused(result, words):
    assert (result.code, result.out, len(result.err.splitlines())) == (2, "", 1), result
    assert re.search(words, result.err), result


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", r":1:1: the file is empty"),
        (b"\x7fELF\x02\x01\x01\x00\x00\xff", r":1:8: this is binary data"),
        (b'format = 1\n[host]\nname = "n', r":3:\d+: not valid TOML"),
        (b'[package]\nname = "x"\n', r":1:1: this is not a snapshot"),
        (b'format = 1\n[expect]\n"host.kernel" = "6"\n', r"this is a baseline"),
        (b'format = 2\n[host]\nname = "n"\n', r":1:1: this snapshot has format 2"),
        (b'format = 1\n[netdev.e]\nmtu = "big"\n', r":3:1: netdev.e.mtu must be a whole number"),
        (b"[host]\nkernel = 5.10\n", r":2:1: host.kernel must be a version in quotes"),
        (b"host.name = 'n'\ndevice = 3\n", r":2:1: device must be a table"),
        (b"host.name = 'n'\n[unread]\n'host.x' = 'lost'\n", r":3:1: 'lost' is not a reason"),
        (b"format = 1\n" + b"a." * 100_000 + b"a = 1\n", r":2:\d+: nested deeper than the limit"),
        (b"format = 1\n[" + b'"a".' * 100_000 + b"a]\n", r":2:\d+: nested deeper than the limit"),
        (b"format = 1\nx = " + b"[" * 100_000, r":2:\d+: nested deeper than the limit"),
        ("format = 1\nx = \xe9\n".encode(), r":2:\d+: not valid TOML"),
        (b"format = 1\n[[[x]]]\n", r":2:\d+: not valid TOML"),
        (b"format = 1\n" + b"# padding\n" * 1_700_000, r"larger than the limit of 16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gives_one_line_with_its_position(audit, tmp_path, content, words):
    (tmp_path / "bad.toml").write_bytes(content)
    result = audit("diff", "good", "bad")
    refused(result, words)
    assert "bad.toml" in result.err


def test_an_empty_rule_file_is_not_taken_for_no_rules(audit, tmp_path):
    (tmp_path / "site.toml").write_text("")
    refused(audit("check", "good", "--rules", "site.toml"), "site.toml:1:1: this rule file is empty")


def test_a_missing_file_and_a_folder(audit, tmp_path):
    refused(audit("diff", "good", "nowhere"), "nowhere.toml: No such file")
    (tmp_path / "folder.toml").mkdir()
    refused(audit("diff", "good", "folder.toml"), "folder.toml: is a folder")


def test_a_snapshot_cut_at_any_line_is_refused(audit, tmp_path):
    lines = audit("snapshot", "--root", "tree").out.splitlines(keepends=True)
    for kept in (1, 2, 9, len(lines) // 2, len(lines) - 1):
        (tmp_path / "cut.toml").write_text("".join(lines[:kept]))
        refused(audit("diff", "good", "cut"), f"cut.toml:{kept}:1: the snapshot is truncated")


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.replace("\n", "\r\n").encode(),
        GOOD.replace("\n", "\r").encode(),
        GOOD.replace("\n", "\r\n").encode("utf-16"),
        GOOD.encode("utf-16-be"),
        GOOD.rstrip().encode(),
        ("# caf\xe9\n" + GOOD).encode("latin-1"),
        f"```toml\n{GOOD}```\n".encode(),
        GOOD.replace("\n", "\n\xa0\xa0").encode(),
    ],
    ids=["bom", "crlf", "cr", "utf-16", "utf-16-be", "no last newline", "latin-1 comment", "fenced", "no-break spaces"],
)
def test_a_file_reads_the_same_however_it_was_saved(audit, tmp_path, saved):
    (tmp_path / "saved.toml").write_bytes(saved)
    result = audit("diff", "good", "saved", "--format", "json", "--all")
    assert (result.code, result.err, result.json["hidden"], result.json["not_compared"]) == (0, "", [], [])


def test_an_unknown_key_warns_only_in_a_hand_typed_file(audit, tmp_path):
    (tmp_path / "typed.toml").write_text("[host]\npage_bytes = 4096\nkernal = '6.1'\n")
    typed = audit("diff", "good", "typed")
    assert typed.code == 0 and "typed.toml:3:1" in typed.err and "did you mean host.kernel?" in typed.err
    (tmp_path / "later.toml").write_text(to_toml(roce_node(2) | {"host.novelty": 1}))
    later = audit("diff", "good", "later", "--format", "json")
    assert (later.code, later.err, later.json["not_compared"][0]["fact"]) == (0, "", "host.novelty")


def test_a_failed_write_leaves_the_old_file_whole(audit, tmp_path):
    before = sorted(tmp_path.iterdir())
    result = audit(
        "snapshot",
        "--root",
        "tree",
        "-o",
        "good.toml",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
    )
    refused(result, "cannot write good.toml")
    assert ((tmp_path / "good.toml").read_text(), sorted(tmp_path.iterdir())) == (GOOD, before)
    refused(audit("facts", "-o", "/dev/full"), "No space left")
    refused(audit("facts", "-o", "no/such/folder"), "No such file")


def test_output_keeps_modes_links_and_pipes(audit, tmp_path):
    (tmp_path / "good.toml").chmod(0o640)
    (tmp_path / "link").symlink_to("good.toml")
    assert audit("snapshot", "--root", "tree", "-o", "link").code == 0
    assert (tmp_path / "link").is_symlink() and (tmp_path / "good.toml").read_text() != GOOD
    assert stat.S_IMODE((tmp_path / "good.toml").stat().st_mode) == 0o640

    os.mkfifo(tmp_path / "pipe")
    read = []
    reader = threading.Thread(target=lambda: read.append((tmp_path / "pipe").read_text()), daemon=True)
    reader.start()
    assert audit("facts", "host.name", "-o", "pipe").code == 0
    reader.join(60)
    assert (tmp_path / "pipe").is_fifo() and read[0].startswith("host.name")


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("dif a b", "did you mean diff"),
        ("diff good", "too few arguments"),
        ("diff good good good", "too many arguments"),
        ("diff - -", "only one of the two"),
        ("diff good good --al", "did you mean --all"),
        ("diff good good --format xml", "choose one of text, json"),
        ("diff good good --ignore a..b", "is not a fact name"),
        ("snapshot --timeout soon", "give a number of seconds"),
        ("snapshot --timeout 0", "more than 0"),
        ("snapshot --root", "--root"),
        ("snapshot --root nowhere", "nowhere: No such file"),
        ("snapshot --root tree/proc/sys", "no sys, proc or etc"),
        ("snapshot --root tree --host-root tree", "not both"),
        ("facts host.kernal", "did you mean host.kernel"),
    ],
)
def test_bad_usage(audit, arguments, words):
    refused(audit(*arguments.split()), words)


@pytest.mark.parametrize(
    "command",
    [
        "check a",
        "diff b a.toml",
        "baseline ./a.toml",
        "fleet a b",
        "check b --baseline a.toml",
        "import a.toml --redact",
    ],
)
def test_the_output_never_replaces_an_input(audit, tmp_path, command):
    for name in "ab":
        (tmp_path / f"{name}.toml").write_text(to_toml(roce_node(1)))
    before = (tmp_path / "a.toml").read_text()
    result = audit(*command.split(), "-o", "a.toml")
    assert result.code == 2 and "would overwrite the input" in result.err
    assert (tmp_path / "a.toml").read_text() == before


@pytest.mark.parametrize("option", ["--exclude-device", "--user"])
def test_an_option_for_taking_a_snapshot_is_refused_with_a_saved_one(site, option):
    run = site.check(option, "root")
    assert run.code == 2 and f"{option} is for taking a snapshot" in run.err
