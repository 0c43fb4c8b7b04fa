#!/usr/bin/env python3
"""Checks `rdma-audit fleet` on generated fleets, and times it beside TOML++ and clubak. Exits 1 for a missed target."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import fleets
from timing import Command, Cost, Targets, measure, typical


def check_answers(binary: Path, folder: Path, count: int, targets: Targets) -> None:
    listing = folder / "planted.json"
    planted = json.loads(listing.read_text()) if listing.exists() else fleets.generate(binary, count, folder)
    command: Command = [binary, "fleet", folder, "--failing", ",".join(planted["failing"]), "--format", "json"]
    wrong = fleets.mistakes(planted, json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout))
    size = sum(file.stat().st_size for file in folder.glob("*.toml")) / count / 1000
    print(f"\n{count} nodes of {size:.0f} kB", *wrong[:20], sep="\n")
    targets.check(not wrong, f"{len(planted['outliers'])} planted faults found, nothing else, and the cause first")


def time_clubak(folder: Path, scratch: Path) -> Cost:
    labelled = scratch / "labelled"
    with labelled.open("w") as out:
        for file in sorted(folder.glob("*.toml")):
            out.writelines(f"{file.stem}: {line}" for line in file.read_text().splitlines(keepends=True))
    return measure(["clubak", "-b"], stdin=labelled)


def main(scratch: Path) -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=fleets.default_binary())
    parser.add_argument("--peer", type=Path, help="default: toml-peer beside the binary")
    parser.add_argument("--data", type=Path, default=scratch, help="keep the fleets here, as fleet1k and fleet10k")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--no-clubak", action="store_true", help="it takes most of a minute")
    options = parser.parse_args()
    peer = options.peer or options.binary.with_name("toml-peer")
    if not peer.exists():
        parser.error(f"{peer} is not built; run: cmake --build {peer.parent} --target toml-peer")

    targets, ours, parsing = Targets(), {}, {}
    for count in (1000, 10000):
        folder = options.data / f"fleet{count // 1000}k"
        check_answers(options.binary, folder, count, targets)
        runs = [
            (measure([options.binary, "fleet", folder], exits=[1]), measure([peer, folder]))
            for _ in range(options.runs)
        ]
        ours[count], parsing[count] = (typical(costs) for costs in zip(*runs, strict=True))
        print(f"rdma-audit fleet {ours[count]}\nTOML++           {parsing[count]}", flush=True)
        if count == 1000 and not options.no_clubak:
            clubak = time_clubak(folder, scratch)
            print(f"clubak -b        {clubak}")
            wall, cpu = clubak.wall / ours[count].wall, clubak.cpu / ours[count].cpu
            targets.check(wall >= 20, f"{wall:.1f} times as fast as clubak (CPU {cpu:.1f}); at least 20")
    small, large = ours.values()
    wall, cpu = large.wall / parsing[10000].wall, large.cpu / parsing[10000].cpu
    targets.check(wall <= 2, f"{wall:.2f} times the time of TOML++ (CPU {cpu:.2f}); at most 2")
    targets.check(large.megabytes < 500, f"{large.megabytes:.0f} MB; under 500")
    wall, cpu = large.wall / small.wall, large.cpu / small.cpu
    targets.check(wall <= 12, f"{wall:.1f} times the time of 1,000 nodes (CPU {cpu:.1f}); at most 12 counts as linear")
    return targets.missed == 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(Path(temporary)))
