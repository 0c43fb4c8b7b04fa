"""Snapshots of small trees, for the tests of the host, stack, module and limit collectors."""

import fnmatch
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import tomllib
from trees import write_tree

ABSENT = "(absent)"
DENIED = "(denied)"
NOT_IN_INPUT = "(not-in-input)"
UNSUPPORTED = "(unsupported)"
NOBODY = 65534
MIB = 1 << 20


def segments(name):
    return [part.strip('"') for part in re.findall(r'"[^"]*"|[^.]+', name)]


def matches(pattern, path):
    if not pattern or not path:
        return not path and all(part == "**" for part in pattern)
    if pattern[0] == "**":
        return matches(pattern[1:], path) or matches(pattern, path[1:])
    return fnmatch.fnmatchcase(path[0], pattern[0]) and matches(pattern[1:], path[1:])


class Facts:
    """facts["host.kernel"] is the value, or why there is none: ABSENT, DENIED, ..."""

    def __init__(self, text):
        self.text = text
        self.toml = tomllib.loads(text)

    def __getitem__(self, name):
        path, place = segments(name), self.toml
        for part in path:
            place = place.get(part) if isinstance(place, dict) else None
        if place is not None:
            return place
        ranked = [
            (sum("*" not in part for part in pattern), len(pattern), reason != "absent", reason)
            for key, reason in self.toml.get("unread", {}).items()
            if matches(pattern := segments(key), path)
        ]
        return f"({max(ranked)[-1]})" if ranked else ABSENT

    def values(self, table=None, prefix=()):
        found = {}
        for key, value in (self.toml if table is None else table).items():
            if isinstance(value, dict):
                found |= self.values(value, (*prefix, key))
            elif prefix and prefix[0] not in ("meta", "unread"):
                found[(*prefix, key)] = value
        return found


class Snapshots:
    """Works in a folder that every user may enter, with a copy of the binary."""

    def __init__(self, folder, binary):
        self.folder = folder
        self.binary = shutil.copy(binary, folder)

    def run(self, *arguments, ordinary=False):
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if ordinary and os.geteuid() == 0 else {}
        return subprocess.run(
            [self.binary, "snapshot", *map(str, arguments)], capture_output=True, text=True, timeout=300, **user
        )

    def take(self, *arguments, ordinary=False):
        result = self.run("--timeout", 120, *arguments, ordinary=ordinary)
        assert result.returncode == 0, result.stderr
        return Facts(result.stdout)

    def tree(self, entries):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        folder.chmod(0o755)
        (folder / "sys").mkdir()
        return write_tree(folder, entries)

    def __call__(self, entries, *options, ordinary=False):
        """Where root runs the tests, also holds root and nobody to the same value of every fact that both know."""
        tree = self.tree(entries)
        own = self.take("--root", tree, *options)
        if os.geteuid() != 0:
            return own
        other = self.take("--root", tree, *options, ordinary=True)
        assert_agree(own, other)
        return other if ordinary else own


def assert_agree(privileged, ordinary):
    theirs = ordinary.values()
    ours = privileged.values()
    for path in ours.keys() | theirs.keys():
        name = ".".join(f'"{part}"' for part in path)
        assert ordinary[name] in (privileged[name], DENIED), name


@pytest.fixture(scope="module")
def snapshots(binary):
    mask = os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Snapshots(Path(folder), binary)
    os.umask(mask)
