#!/usr/bin/env python3
"""Writes docs/rules.md and docs/facts.md from a built binary: scripts/make_reference.py [BINARY [FOLDER]]"""

import json
import subprocess
import sys
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
Entry = dict[str, Any]


def listing(binary: str, command: str) -> list[Entry]:
    output = subprocess.run([binary, command, "--format", "json"], capture_output=True, check=True).stdout
    return list(json.loads(output)[command])


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|").replace("*", "\\*").replace("<", "&lt;")


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [heads, ["---"] * len(heads), *rows])


def rule_file(rule: Entry) -> str:
    return str(rule["defined_at"].split(":")[0])


def rules_page(rules: list[Entry]) -> str:
    rules = sorted((rule for rule in rules if not rule["site"]), key=lambda rule: (rule_file(rule), rule["id"]))
    page = (
        f"# Rules\n\nThe {len(rules)} rules in `checks/`; `scripts/make_reference.py` writes this page.\n"
        "`rdma-audit rules ID` shows a rule's conditions, fix and sources, and rdma-audit-rules(5) the language.\n"
    )
    for file, group in groupby(rules, rule_file):
        rows = (
            [f"`{rule['id']}`", ", ".join(rule["severities"]), cell(rule["summary"]), cell(rule["symptom"])]
            for rule in group
        )
        page += f"\n## [{Path(file).stem}](../{file})\n\n" + table(["Rule", "Severity", "When", "Symptom"], rows)
    return page


def fact_row(fact: Entry) -> list[str]:
    traits = [name.replace("_", " ") for name in ("derived", "needs_root") if fact[name]]
    words = f" One of: {', '.join(fact['words'])}." if fact["words"] else ""
    kind = "declared" if fact["declared"] else fact["class"]
    return [f"`{fact['fact']}`", fact["type"], ", ".join([kind, *traits]), fact["impact"], cell(fact["why"] + words)]


def facts_page(facts: list[Entry]) -> str:
    page = (
        f"# Facts\n\nThe {len(facts)} facts of the catalogue; `scripts/make_reference.py` writes this page.\n"
        "rdma-audit-snapshot(5) explains names, classes and unknown facts.\n"
    )
    for topic, group in groupby(facts, lambda fact: str(fact["fact"]).split(".")[0]):
        page += f"\n## {topic}\n\n" + table(["Fact", "Type", "Class", "Impact", "Why it matters"], map(fact_row, group))
    return page


def main() -> None:
    binary = sys.argv[1] if len(sys.argv) > 1 else str(PROJECT / "build" / "rdma-audit")
    folder = Path(sys.argv[2]) if len(sys.argv) > 2 else PROJECT / "docs"
    (folder / "rules.md").write_text(rules_page(listing(binary, "rules")), encoding="utf-8")
    (folder / "facts.md").write_text(facts_page(listing(binary, "facts")), encoding="utf-8")


if __name__ == "__main__":
    main()
