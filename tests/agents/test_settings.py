import pytest

from guardhook.agents.settings import SettingsError, read_settings, write_settings


@pytest.mark.parametrize(
    ("data", "settings"),
    [(b"", {}), (b" \r\n", {}), (b'\xef\xbb\xbf{"a": 1}', {"a": 1}), (b'\r\n{\r\n"a": 1}\r\n\r\n', {"a": 1})],
)
def test_files_as_people_save_them(tmp_path, data, settings):
    (tmp_path / "s.json").write_bytes(data)
    assert read_settings(tmp_path / "s.json") == settings


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b'{\n// why\n"a": 1}', "line 2, column 1"), ("{}".encode("utf-16"), "not UTF-8"), (b"[]", "JSON object")],
)
def test_a_file_that_does_not_parse(tmp_path, data, cause):
    (tmp_path / "s.json").write_bytes(data)
    with pytest.raises(SettingsError, match=cause):
        read_settings(tmp_path / "s.json")


def test_writing_keeps_the_owners_style_link_and_mode(tmp_path):
    (real := tmp_path / "real.json").write_bytes(before := b'{\r\n\t"a": 1\r\n}\r\n')
    real.chmod(0o640)
    mode = real.stat().st_mode
    (link := tmp_path / "s.json").symlink_to(real)
    backup = write_settings(link, {"a": "é\ud800"})
    assert real.read_bytes() == '{\r\n\t"a": "é\\ud800"\r\n}\r\n'.encode()
    assert link.is_symlink() and real.stat().st_mode == mode
    assert write_settings(link, {}) != backup
    assert backup.read_bytes() == before


def test_a_new_file_has_no_backup(tmp_path):
    assert write_settings(tmp_path / "new/s.json", {"a": 1}) is None
    assert [file.name for file in (tmp_path / "new").iterdir()] == ["s.json"]


def test_a_file_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SettingsError, match="by hand"):
        write_settings(tmp_path / "file/s.json", {})
