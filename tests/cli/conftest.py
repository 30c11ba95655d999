import pytest

from tests.support.machine import Machine


@pytest.fixture
def machine(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("FORCE_COLOR", "NO_COLOR", "GUARDHOOK_TASK", "GUARDHOOK_CONFIDENTIAL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.chdir(tmp_path)
    return Machine(tmp_path)
