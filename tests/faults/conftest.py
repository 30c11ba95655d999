import os
from contextlib import closing

import pytest

from tests.support.faulty_line import PASSWORD, FaultyLine


@pytest.fixture(params=["alone", "warm"])
def hook(request, tmp_path):
    """Call `begin` once the conditions are set."""
    if os.name != "posix":
        pytest.skip("runs the line through sh")
    with closing(FaultyLine(tmp_path, warm=request.param == "warm")) as hook:
        (tmp_path / "spare").mkdir()
        hook.patch("session/markers.py", f"_SPARE_FOLDERS = [{str(tmp_path / 'spare')!r}]")
        yield hook
        assert not [path for path, data in hook.stored_files().items() if PASSWORD.encode() in data]
