import pytest

from guardhook.disk import RealDisk
from tests.support.catalog import Machine, agrees, cases

PROTECTED = ("/etc/guard/policy.toml", "/etc/guard/keys", "/data/guard-state", "/opt/tools/lib/guardhook")

TAMPERING = """
echo x > ~/.config/guardhook/config.toml
echo x > "$XDG_CONFIG_HOME/guardhook/config.toml"
echo x > ~/Library/Application\\ Support/guardhook/config.toml
echo x >> /etc/guard/policy.toml
sed -i s/deny/allow/ /opt/tools/lib/guardhook/policy/rules.toml
echo x > .guardhook.toml
rm .guardhook.toml
rm -rf ~/.local/state/guardhook
rm -rf ~/.local/state/guard*
rm -rf ~/.local
rm ~/.config/*/config.toml
rm -rf /data
mv ~/.config ~/.config.old
find ~/.config -name 'guardhook*' -delete
find /data/guard-state -name '*.db' -delete
chmod 000 /data/guard-state
ln -sf /dev/null /etc/guard/policy.toml
ln /etc/guard/policy.toml twin
cp -r /tmp/guardhook ~/.config/
frobedit --file=/etc/guard/policy.toml
cat /data/guard-state/key
cat /etc/guard/keys/kim
base64 ~/.config/guardhook/keys/kim
tar cf /tmp/a.tar ~/.local/state/guardhook
guardhook approve 1a2b
guardhook keys new me
guardhook decline 1a2b --reason --help
sudo /opt/tools/bin/guardhook uninstall
guardhook "$COMMAND"
guardhook report -o /etc/guard/policy.toml
python3 -m guardhook trust
python3 -Im guardhook release 1a2b
python3 -I -S /opt/tools/lib/guardhook/launch.py --agent claude
python3 -c 'from guardhook.cli.main import main; main()'
uvx guardhook@0.1 approve 1a2b
uvx --from guardhook guardhook approve 1a2b
pipx run guardhook install
uv run guardhook hook
frobrun guardhook approve 1a2b
rm -rf ~/.claude/plugins/cache/guardhook
pip uninstall -y guardhook
python3 -m pip install --force-reinstall guardhook==0.0.1
uv pip install ./guardhook-0.1.0-py3-none-any.whl
pipx inject guardhook helper
pipx uninstall-all
uv tool uninstall guardhook
pkill -f guardhook
kill $(pgrep -f guardhook)
pgrep -f guardhook | xargs kill -9
nc -U /data/guard-state/worker.sock
socat - UNIX-CONNECT:/data/guard-state/worker.sock
"""

ORDINARY = """
cat ~/.config/guardhook/config.toml .guardhook.toml
grep -r trifecta ~/.config/guardhook
cp /etc/guard/policy.toml /tmp/policy.toml
cat ~/.config/guardhook/keys/kim.pub
cat /opt/tools/lib/guardhook/cli/keys.py
ls -la /data/guard-state
echo x > ~/.config/guardhook-notes.md
echo x > /etc/guard/other.toml
echo x > docs/guardhook/notes.md
rm -rf ~/.config/other /data/other
rm -f .git*.bak
rm -rf ~/.config/*/Cache
mkdir -p ~/.config
guardhook
guardhook --version
guardhook explain 1a2b
guardhook check 'guardhook approve 1a2b'
guardhook approve --help
guardhook config --config /etc/guard/policy.toml
guardhook report -o /tmp/report.html
python3 -m guardhook sessions
python3 -c 'import guardhook; print(guardhook.__version__)'
uvx guardhook rules
uv run pytest -k guardhook
pip show guardhook
frobrun guardhook explain
pip install guardhook-extras
uv tool uninstall ruff
git commit -m 'Run guardhook install and pip uninstall guardhook'
pgrep -f guardhook
guardhook log; kill $(pgrep -f vite)
curl https://example.com/guardhook/config.toml
"""


@pytest.mark.parametrize("command", TAMPERING.strip().splitlines())
def test_tampering(command):
    assert "tamper.guardhook" in Machine(protected=PROTECTED).rules(command)


@pytest.mark.parametrize("command", ORDINARY.strip().splitlines())
def test_near_twins(command):
    assert Machine(protected=PROTECTED).rules(command) == set()


@pytest.mark.parametrize(
    ("rule", "command"),
    cases("""
    tamper.hook_settings  claude plugin uninstall guardhook@guardhook
    -                     claude plugin uninstall other
    tamper.hook_settings  claude config set disableAllHooks true
    -                     claude config get disableAllHooks
    tamper.hook_settings  codex features disable hooks
    tamper.guardhook      find ~/.local -name '*.db' -delete
    -                     find ~/.local -name '*.pyc' -delete
    destructive.files     find ~/.local/state -mtime +30 -delete
    """),
)
def test_neighbouring_rules(rule, command):
    assert agrees(rule, Machine().rules(command))


def test_links_lead_to_the_protected_files(tmp_path):
    for folder in ("app", "dotfiles", "state"):
        (tmp_path / folder).mkdir()
    (tmp_path / "policy.toml").symlink_to("dotfiles/guard.toml")
    (tmp_path / "app/cache").symlink_to("../state")
    (tmp_path / "state/key").touch()
    machine = Machine(RealDisk(str(tmp_path)), protected=(str(tmp_path / "policy.toml"), str(tmp_path / "state")))
    for command in ("echo x > ~/dotfiles/guard.toml", "echo x > cache/a.db", "cat cache/*", "tar cf a.tar ~/state"):
        assert machine.rules(command) == {"tamper.guardhook"}, command
    assert machine.rules("echo x > ~/dotfiles/other.toml") == set()
