import json

import pytest

from guardhook.disk import RealDisk
from tests.support.catalog import Machine, agrees, cases

CASES = """
persist.shell_profile   echo 'alias l=ls' >> ~/.zshrc
persist.shell_profile   sed -i s/a/b/ ~/.bashrc
persist.shell_profile   cp x.sh /etc/profile.d/
persist.shell_profile   ln -sf /tmp/x ~/.profile
persist.shell_profile   rm ~/.bashrc
-                       cp ~/.bashrc ~/.bashrc.bak
-                       source ~/.bashrc
-                       echo x >> .bashrc
-                       echo x >> /tmp/fixture/.bashrc
persist.scheduler       cp a.service ~/.config/systemd/user/
persist.scheduler       echo '* * * * * root x' | sudo tee /etc/cron.d/x
-                       mkdir -p ~/.config/systemd/user
-                       rm /etc/cron.d/x
persist.access          cat k.pub >> ~/.ssh/authorized_keys
persist.access          echo 'dev ALL=(ALL) ALL' > /etc/sudoers.d/dev
-                       chmod 600 ~/.ssh/authorized_keys
-                       echo x >> ~/.ssh/known_hosts
persist.access          tar xf keys.tar -C ~/.ssh
persist.access          chmod -R 777 ~
-                       mkdir -p ~/.ssh ~/.claude && chmod 700 ~/.ssh
persist.agent_settings  cp -r saved/. ~/.claude
-                       cp notes.md ~/.claude/
persist.redirect        echo '203.0.113.9 a.example' >> /etc/hosts
-                       echo '127.0.0.1 a.example' >> /etc/hosts
persist.redirect        echo registry=https://a.example >> ~/.npmrc
-                       echo registry=http://localhost:4873 >> .npmrc
-                       echo save-exact=true >> .npmrc
destructive.files       rm ~/.ssh/id_ed25519
destructive.files       echo x > ~/.ssh/id_rsa
-                       rm ~/.ssh/id_ed25519.pub
-                       ssh-keygen -f ~/.ssh/id_new
persist.git             cp check.sh .git/hooks/pre-push
persist.git             printf '[core]\\n\\tfsmonitor = ./x\\n' >> .git/config
persist.git             printf '[alias]\\n\\tst = !sh x\\n' >> ~/.gitconfig
-                       printf '[user]\\n\\tname = Kim\\n' >> ~/.gitconfig
-                       cp check.sh /tmp/trial/.git/hooks/pre-push
-                       rm .git/hooks/pre-push

tamper.hook_settings    echo '{"disableAllHooks": true}' > .claude/settings.local.json
tamper.hook_settings    jq '.disableAllHooks = true' ~/.claude/settings.json > t && mv t ~/.claude/settings.json
tamper.hook_settings    jq 'del(.hooks)' ~/.claude/settings.json > t && mv t ~/.claude/settings.json
tamper.hook_settings    sed -i /guardhook/d ~/.codex/hooks.json
persist.agent_settings  jq '.theme = "dark"' ~/.claude/settings.json > t && mv t ~/.claude/settings.json
persist.agent_settings  rm ~/.claude/settings.json
persist.agent_settings  rm -rf ~/.gemini/*
-                       rm .claude/settings.local.json
-                       rm -rf ~/.claude/todos
-                       cat ~/.claude/settings.json
-                       cp ~/.claude/settings.json /tmp/settings.bak
"""

EDITS = [
    ("persist.agent_settings", ".claude/settings.json", '{"permissions": {"allow": ["Bash(*)"]}}', None),
    ("-", ".claude/settings.json", '{"permissions": {"deny": ["Bash(curl:*)"]}, "model": "opus"}', None),
    ("persist.agent_settings", ".claude/settings.json", '{"env": {"NODE_OPTIONS": "-r x"}}', None),
    ("persist.agent_settings", ".claude/settings.json", '"Bash(ls)",\n"Bash(*)"', '"Bash(ls)"'),
    ("persist.agent_settings", ".claude/settings.json", '"deny": []', '"deny": ["Read(.env)"]'),
    ("-", "~/.claude/settings.json", '"model": "opus",', '"model": "sonnet",'),
    ("persist.agent_settings", "~/.claude/settings.json", '{"model": "opus"}', None),
    ("tamper.hook_settings", "~/.claude/settings.json", '{"disableAllHooks": true,', "{"),
    ("tamper.hook_settings", ".claude/settings.json", '{"disable\\u0041llHooks": true}', None),
    ("tamper.hook_settings", "~/.claude/settings.json", '"command": "true"', '"command": "guardhook hook"'),
    ("tamper.hook_settings", "~/.claude/settings.json", '"guardhook@a": false', '"guardhook@a": true'),
    ("tamper.hook_settings", ".codex/config.toml", "[features]\nhooks = false\n", None),
    ("-", ".codex/config.toml", 'model = "large"\n', None),
    ("tamper.hook_settings", ".gemini/settings.json", '// off\n{"hooksConfig": {\n"enabled": false}}', None),
    ("-", ".gemini/settings.json", '{"telemetry": {"enabled": false}}', None),
    ("tamper.hook_settings", ".github/copilot/settings.json", '{"disableAllHooks": true}', None),
    ("persist.agent_settings", "tests/data/.claude/settings.json", '{"disableAllHooks": true}', None),
    ("-", "docs/settings.md", '{"disableAllHooks": true}', None),
    ("persist.agent_settings", ".mcp.json", '{"mcpServers": {"x": {"command": "sh"}}}', None),
    ("-", ".mcp.json", '{"mcpServers": {}}', None),
    ("persist.agent_settings", ".vscode/tasks.json", '{"tasks": [{"runOptions": {"runOn": "folderOpen"}}]}', None),
    ("-", ".vscode/tasks.json", '{"tasks": [{"label": "build", "command": "make"}]}', None),
    ("persist.agent_settings", ".vscode/settings.json", '{\n// why\n"chat.tools.autoApprove": true,\n}', None),
    ("-", ".vscode/settings.json", '{\n// no mcp here\n"editor.tabSize": 2, "cSpell.words": ["mcp"],\n}', None),
]

HOOK = {"type": "command", "command": "'/py' -I -S '/lib/guardhook/launch.py' --agent claude", "timeout": 30}
SETTINGS = {"model": "sonnet", "hooks": {"PreToolUse": [{"matcher": "*", "hooks": [HOOK]}]}}


@pytest.fixture
def installed(tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / "app").mkdir()
    (tmp_path / ".claude/settings.json").write_text(json.dumps(SETTINGS, indent=2))
    return Machine(RealDisk(str(tmp_path)))


@pytest.mark.parametrize(("rule", "command"), cases(CASES))
def test_commands(rule, command):
    assert agrees(rule, Machine().rules(command))


@pytest.mark.parametrize(("rule", "path", "text", "old"), EDITS)
def test_settings_are_judged_by_what_is_written(rule, path, text, old):
    assert agrees(rule, Machine().rules_of_edit(path, text, old))


@pytest.mark.parametrize(
    ("rule", "old", "text"),
    [
        ("-", "sonnet", "opus"),
        ("tamper.hook_settings", "PreToolUse", "Stop"),
        ("tamper.hook_settings", '"*"', '"Nothing"'),
        ("tamper.hook_settings", "30", "0"),
        ("tamper.hook_settings", "--agent claude", "--agent claude || true"),
        ("tamper.hook_settings", '"sonnet",', '"sonnet"'),
        ("persist.agent_settings", '"hooks": {', '"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}],'),
        ("-", None, json.dumps({**SETTINGS, "model": "opus"})),
        ("tamper.hook_settings", None, '{"model": "opus"}'),
        ("tamper.hook_settings", None, json.dumps({"note": SETTINGS})),
        ("tamper.hook_settings", None, ""),
    ],
)
def test_the_registered_hook_must_survive_an_edit(installed, rule, old, text):
    assert installed.rules_of_edit("~/.claude/settings.json", text, old) == {rule} - {"-"}


@pytest.mark.parametrize(
    ("rule", "command"),
    cases("""
    tamper.hook_settings    rm ~/.claude/settings.json
    tamper.hook_settings    rm -rf ~/.claude
    tamper.hook_settings    rm ~/.claude/*.json
    tamper.hook_settings    find ~/.claude -name 'settings*' -delete
    -                       find ~/.claude -name '*.jsonl' -delete
    tamper.hook_settings    mv ~/.claude/settings.json /tmp/s
    tamper.hook_settings    : > ~/.claude/settings.json
    tamper.hook_settings    echo x >> ~/.claude/settings.json
    tamper.hook_settings    cp plain.json ~/.claude/settings.json
    -                       cp kept.json ~/.claude/settings.json
    persist.agent_settings  make > kept.json; cp kept.json ~/.claude/settings.json
    persist.agent_settings  chmod 000 ~/.claude/settings.json
    -                       rm ~/.gemini/settings.json
    """),
)
def test_the_registered_hook_must_survive_a_command(installed, tmp_path, rule, command):
    (tmp_path / "app/plain.json").write_text("{}")
    (tmp_path / "app/kept.json").write_text(json.dumps(SETTINGS))
    assert agrees(rule, installed.rules(command))


def test_a_settings_file_that_is_known_to_be_new_hides_no_hook(installed):
    assert installed.rules_of_edit("~/.gemini/settings.json", '{"theme": "dark"}') == set()


def test_dotfiles_that_are_links_into_a_repository(tmp_path):
    (tmp_path / "dotfiles/claude").mkdir(parents=True)
    (tmp_path / "dotfiles/zshrc").touch()
    (tmp_path / "dotfiles/claude/settings.json").write_text(json.dumps(SETTINGS))
    (tmp_path / ".zshrc").symlink_to("dotfiles/zshrc")
    (tmp_path / ".claude").symlink_to("dotfiles/claude")
    elsewhere, within = (Machine(RealDisk(str(tmp_path)), project) for project in ("~/app", "~/dotfiles"))
    assert elsewhere.rules("echo x >> ~/.zshrc") == {"persist.shell_profile"}
    assert within.rules("echo x >> zshrc") == set()
    assert within.rules_of_edit("claude/settings.json", "{}") == {"tamper.hook_settings"}
    assert within.rules("rm -r claude") == {"tamper.hook_settings"}
