import os
import re
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from guardhook.effects.programs import Program
from guardhook.errors import ConfigError
from guardhook.policy.config import load_config, load_policy
from guardhook.policy.locations import presets_folder, protected_paths, state_dir
from guardhook.policy.lookup import action_of, active_tasks, distrusts, tool_policy
from guardhook.policy.model import Policy, Preset
from guardhook.policy.projects import set_pin
from guardhook.verdicts import Action

MANUAL = (Path(__file__).parents[2] / "docs/configuration.md").read_text("utf-8")
LOOSE = 'rules.trifecta = "allow"\nconfidential.paths = ["hr/"]'


@pytest.fixture
def config(tmp_path):
    (path := tmp_path / "config.toml").touch()
    return path


@pytest.fixture
def load(config):
    def load(text, **environ):
        config.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_policy(config, None, environ)

    return load


@pytest.fixture
def project(tmp_path):
    (tmp_path / "app/src").mkdir(parents=True)
    (tmp_path / "app/.guardhook.toml").write_text(LOOSE)
    return tmp_path / "app"


def trust(config, project):
    file = project / ".guardhook.toml"
    set_pin(config, str(file), file.read_bytes())


def test_the_default_preset_is_the_default_policy(load):
    assert load("") == Policy()


def test_presets(load):
    assert not load('preset = "observe"').hook.enforce
    strict, airgap = load('preset = "strict"'), load('preset = "airgap"')
    assert (distrusts(strict, "Read"), strict.session.quarantine) == (True, "hostile")
    assert (distrusts(airgap, "Read"), action_of(airgap, "network_access")) == (None, Action.DENY)
    for session in (strict.session, airgap.session):
        assert (session.trifecta_scope, session.after_injection_scope, session.trifecta_on_pii) == ("all", "all", True)


@pytest.mark.parametrize("name", get_args(Preset))
def test_each_preset_says_what_it_does_not_cover(name):
    assert "Not covered:" in (presets_folder() / f"{name}.toml").read_text()


def test_the_users_value_beats_the_preset_and_a_chosen_preset_replaces_theirs(load, config):
    assert load('preset = "strict"\nsession.quarantine = "off"').session.quarantine == "off"
    assert load_policy(config, None, {}, "observe").session.trifecta_scope == "consequence"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sesion.ttl_seconds = 5", "unknown key sesion. Did you mean session?"),
        ("session.ttl_second = 5", "unknown key session.ttl_second. Did you mean session.ttl_seconds?"),
        ('tools."a*".contaned = true', 'Did you mean tools."a*".contained?'),
        ('[rules]\npreset = "strict"', 'unknown rule "preset" in rules'),
        ('[hook]\npreset = "strict"', "preset belongs at the top of the file"),
        ("trifecta_on_pii = true", "trifecta_on_pii belongs under [session]"),
        ('preset = "strikt"', 'unknown value "strikt" in preset. Did you mean "strict"?'),
        ('rules.trifecta = "Deny"', 'in rules.trifecta. Did you mean "deny"?'),
        ('rules.trifeta = "deny"', 'Did you mean "trifecta"?'),
        ('rules.persist = "deny"', 'Did you mean "persist.*"?'),
        ('rules."persits.*" = "deny"', 'Did you mean "persist.*"?'),
        ('tools.a.consequence = "outbond"', 'Did you mean "outbound"?'),
        ('session.allow_egress.pay = ["ibam"]', 'Did you mean "iban"?'),
        ('task = "triag"\n[tasks.triage]', 'unknown task profile "triag" in task. Did you mean "triage"?'),
        ('hook.worker = "false"', "hook.worker must be true or false"),
        ('places.trusted = "a.example"', "places.trusted must be a list"),
        ("session.ttl_seconds = 0", "session.ttl_seconds must be a whole number above 0"),
        ("rules = 3", "rules must be a table"),
        ('[[programs]]\nnames = ["x"]\nservise = "y"', "Did you mean programs.service?"),
        ('[[programs]]\nnames = ["x"]\noptions.uplod = "-f"', 'Did you mean "upload"?'),
        ('[[programs]]\nnames = ["x"]\nhazard = "destructive.clod"', 'Did you mean "destructive.cloud"?'),
        ('[[programs]]\nservice = "y"', "missing required field `names`"),
        ("\n[session", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ('task = "x"'.encode("utf-16"), "Save it as UTF-8"),
        ('"\\u001b[2J\\nApproved" = 1', r'"\u001b[2J\nApproved"'),
    ],
    ids=lambda text: str(text)[:30],
)
def test_a_mistake_names_the_file_the_key_and_the_nearest(load, config, text, message):
    with pytest.raises(ConfigError) as caught:
        load(text)
    assert str(config) in str(caught.value)
    assert message in str(caught.value)


def test_a_file_as_notepad_saves_it(load):
    assert load(b'\xef\xbb\xbfpreset = "strict"\r\n\r\n[hook]\r\nworker = false\r\n').preset == "strict"


@pytest.mark.parametrize("key", ["persist.git", '"persist.git"', '"persist.*"', 'persist."*"', '"*.git"'])
def test_spellings_of_a_rule(load, key):
    policy = load(f'[rules]\n{key} = "deny"')
    assert (action_of(policy, "persist.git"), action_of(policy, "trifecta")) == (Action.DENY, Action.ASK)


def test_an_exact_rule_beats_a_glob_in_any_order(load):
    policy = load('[rules]\npersist.git = "log"\n"persist.*" = "deny"')
    assert (action_of(policy, "persist.git"), action_of(policy, "persist.access")) == (Action.LOG, Action.DENY)


def test_the_most_specific_tool_table_wins_key_by_key(load):
    policy = load('tools.mcp__a__b.contained = false\n[tools."mcp__*"]\ncontained = true\narguments.to = ["x"]')
    assert (tool_policy(policy, "mcp__a__b").contained, tool_policy(policy, "mcp__a__c").contained) == (False, True)
    assert tool_policy(policy, "mcp__a__b").arguments == {"to": ("x",)}
    assert tool_policy(policy, "Bash").arguments == {}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('session.untrusted_tools = ["Write"]', None),
        ('preset = "strict"\nsession.trusted_tools = ["Read"]', False),
        ('preset = "strict"\ntools.Read.output = "trusted"', False),
        ('session.trusted_tools = ["*"]\ntools."R*".output = "untrusted"', True),
        ('session.trusted_tools = ["Read"]\nsession.untrusted_tools = ["Read"]', True),
    ],
)
def test_distrust(load, text, expected):
    assert distrusts(load(text), "Read") is expected


def test_program_rows_are_typed(load):
    assert load('[[programs]]\nnames = ["ship"]').programs == (Program(names=("ship",)),)


def test_the_same_object_until_the_content_changes(load, config):
    first = load('rules.trifecta = "ask"')
    assert load_policy(config, None, {}) is first
    times = config.stat()
    config.write_text('rules.trifecta = "log"')
    os.utime(config, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert action_of(load_policy(config, None, {}), "trifecta") is Action.LOG


def test_only_the_default_location_may_be_missing(tmp_path):
    assert load_policy(tmp_path / "guardhook/config.toml", None, {}) == Policy()
    with pytest.raises(ConfigError, match="does not exist"):
        load_policy(tmp_path / "strict.toml", None, {})


def test_a_project_tightens_until_it_is_trusted_and_again_once_it_changes(config, project):
    loaded = load_config(config, str(project / "src"), {})
    assert (loaded.policy.rules, loaded.policy.confidential.paths) == ({}, ("hr/",))
    assert loaded.refused == ((str(project / ".guardhook.toml"), ("rules", "trifecta")),)
    trust(config, project)
    assert load_policy(config, str(project / "src"), {}).rules == {"trifecta": Action.ALLOW}
    (project / ".guardhook.toml").write_text(LOOSE + "\n")
    assert load_policy(config, str(project / "src"), {}).rules == {}


@pytest.mark.parametrize("variable", ["CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "PWD"])
def test_cd_does_not_shed_a_project_file(config, project, variable):
    assert load_policy(config, "/usr", {variable: str(project)}).confidential.paths == ("hr/",)
    assert load_policy(config, "/usr", {}).confidential.paths == ()


def test_a_nested_file_does_not_hide_the_outer_one(config, project):
    (project / "src/.guardhook.toml").write_text('confidential.paths = ["pay/"]')
    assert load_policy(config, str(project / "src"), {}).confidential.paths == ("hr/", "pay/")


def test_another_project_cannot_borrow_trust(config, project, tmp_path):
    trust(config, project)
    (other := tmp_path / "other").mkdir()
    assert load_policy(config, str(project), {"CLAUDE_PROJECT_DIR": str(project)}).rules
    assert not load_policy(config, str(other), {"CLAUDE_PROJECT_DIR": str(project)}).rules
    assert not load_policy(config, str(project), {"CLAUDE_PROJECT_DIR": str(other)}).rules
    (other / ".guardhook.toml").symlink_to(project / ".guardhook.toml")
    assert not load_policy(config, str(other), {}).rules


def test_even_a_trusted_project_cannot_move_the_store(config, project):
    (project / ".guardhook.toml").write_text('session.dir = "here"')
    assert load_policy(config, str(project), {}).session.dir == ""
    trust(config, project)
    with pytest.raises(ConfigError, match=r"cannot set session\.dir"):
        load_policy(config, str(project), {})


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_in_place_of_a_project_file_is_not_opened(config, project):
    os.mkfifo(project / "src/.guardhook.toml")
    with pytest.raises(ConfigError, match="not an ordinary file"):
        load_policy(config, str(project / "src"), {})


@pytest.mark.parametrize("cwd", ["/a\0b", "/a\ud800", "/" + "a" * 5000])
def test_an_odd_working_folder_has_no_project_file(config, cwd):
    assert load_policy(config, cwd, {}) == Policy()


def test_variables_only_tighten(load):
    assert load("", GUARDHOOK_CONFIDENTIAL="1").confidential.session
    assert not load("", GUARDHOOK_CONFIDENTIAL="0").confidential.session
    assert load("confidential.session = true", GUARDHOOK_CONFIDENTIAL="0").confidential.session
    tasks = 'tasks.narrow.tools = ["Read"]\ntasks.wide.tools = ["*"]\n'
    assert list(active_tasks(load(tasks, GUARDHOOK_TASK="narrow"))) == ["narrow"]
    assert list(active_tasks(load(tasks + 'task = "narrow"', GUARDHOOK_TASK="wide"))) == ["narrow", "wide"]
    with pytest.raises(ConfigError, match="GUARDHOOK_TASK"):
        load(tasks, GUARDHOOK_TASK="other")


def test_the_state_folder(load, config, tmp_path):
    policy = load('session.dir = "kept"')
    assert state_dir(policy, None) == config.parent / "kept"
    assert state_dir(policy, tmp_path / "given") == tmp_path / "given"


def test_the_pins_are_protected_with_the_config_but_not_its_neighbours(config, project, tmp_path):
    trust(config, project)
    protected = protected_paths(config, tmp_path / "state", "/home/dev")
    assert {str(path) for path in tmp_path.iterdir() if path != project} < set(protected)
    assert {str(tmp_path / "state"), os.path.abspath("/home/dev/.config/guardhook")} < set(protected)
    assert str(config.with_name("keys")) in protected
    assert str(tmp_path) not in protected


def test_the_manual_names_every_key():
    def keys(shape):
        if isinstance(shape, msgspec.inspect.DictType):
            yield from keys(shape.value_type)
        for field in getattr(shape, "fields", ()):
            yield from list(keys(field.type)) or [field.name]

    assert [key for key in keys(msgspec.inspect.type_info(Policy)) if not re.search(rf"[`.\[]{key}[`\]]", MANUAL)] == []


def test_a_table_that_is_written_twice_says_how_to_merge_it(load):
    with pytest.raises(ConfigError, match="under its first heading"):
        load('[rules]\ntrifecta = "ask"\n[rules]\narmed_egress = "log"')
