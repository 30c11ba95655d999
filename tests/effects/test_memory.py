"""A reading is reused only while nothing that it rested on has changed."""

from guardhook.effects.model import Data, Remote
from tests.support.shell import check, effects_of

PADDING = "// a line that makes the script long enough to be kept\n" * 30


def test_an_unchanged_script_is_not_read_again():
    code = {"a.sh": "rm -r build"}
    assert effects_of("sh a.sh", code=code) is effects_of("sh a.sh", code=code)


def test_a_changed_import_is_seen():
    main = PADDING + "require('./b')"
    check("node a.js", "run", code={"a.js": main})
    check("node a.js", "run; delete x", code={"a.js": main, "b.js": "fs.unlinkSync('x')"})


def test_a_changed_variable_is_seen():
    code = {"a.js": PADDING + "fetch('https://a.example/' + process.env.K)"}
    check("node a.js", "run; contact !file:.env; output", code=code)
    check("node a.js", "run; contact file:.env; output", code=code, variables={"K": Data(files=("/project/.env",))})


def test_a_changed_remote_is_seen():
    code, remotes = {"a.sh": "git push"}, {"origin": Remote("https://a.example/x", set_by_session=True)}
    check("sh a.sh", "run; contact remote origin", code=code)
    check("sh a.sh", "run; contact !remote", code=code, remotes=remotes)
