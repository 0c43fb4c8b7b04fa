"""The rules command, on the rules that ship."""

from pathlib import Path

CHECKS = Path(__file__).resolve().parents[2] / "checks"


def test_every_shipped_rule_passes_its_examples(audit):
    result = audit("rules", "--test", CHECKS, "--format", "json")
    assert result.code == 0 and result.json["failures"] == [], result
    assert result.json["rules"] == len(audit("rules", "--format", "json").json["rules"]) >= 3
