import pytest

_STEERING = (
    "FORCE_COLOR NO_COLOR GUARDHOOK_TASK GUARDHOOK_CONFIDENTIAL XDG_CONFIG_HOME XDG_STATE_HOME "
    "CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME CLAUDE_PROJECT_DIR CURSOR_PROJECT_DIR"
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A fresh home and working folder, so that a command that runs in this process meets none of the user's files."""
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in _STEERING.split():
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.chdir(tmp_path)
    return tmp_path
