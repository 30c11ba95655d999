import re
from pathlib import Path

MANUAL = (Path(__file__).parents[2] / "docs" / "rules.md").read_text("utf-8")


def test_the_manual_has_exactly_the_rules_and_data_types_that_the_command_lists(machine):
    listed = [
        f"| `{row['rule']}` | {row['default']}{', unless asked' * row['unless_asked']} | {row['fires']} |"
        if "rule" in row
        else f"| `{row['data_type']}` | {row['description']} |"
        for row in machine.rows("rules")
    ]
    assert sorted(re.findall(r"^\| `.*", MANUAL, re.MULTILINE)) == sorted(listed)


def test_the_action_in_force_is_shown_beside_the_default(machine):
    machine.config.write_text(MANUAL.split("```toml")[1].split("```")[0])
    [row] = [row for row in machine.rows("rules") if row.get("rule") == "trifecta"]
    assert (row["action"], row["default"]) == ("deny", "ask")
    assert "(default: ask)" in " ".join(machine.run("rules").output.split())
