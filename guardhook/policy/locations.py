"""Where guardhook's own files are."""

import os
import sys
from pathlib import Path

from guardhook.policy.model import Policy

PROJECT_FILE = ".guardhook.toml"
PACKAGE = Path(__file__).parent.parent

_APP = "guardhook"
_CONFIG_NAME = "config.toml"
# The parents of the default folders on each platform. They are protected whichever ones this hook was given, since
# another agent's hook may use them.
_USUAL_PARENTS = (".config", ".local/state", ".local/share", "Library/Application Support", "AppData/Local")


def default_config() -> Path:
    import platformdirs  # the registered line names its paths, so a hook need not pay for this import

    return platformdirs.user_config_path(_APP, appauthor=False) / _CONFIG_NAME


def may_be_absent(config: Path) -> bool:
    """Whether this is a default location. Judged by its ending, as the hook's HOME may not be the installer's."""
    return config.parts[-2:] == (_APP, _CONFIG_NAME)


def pins_file(config: Path) -> Path:
    """Where `guardhook trust` keeps the digests of the project files that this config trusts."""
    return config.with_name(f"{config.stem}.trusted.json")


def keys_folder(config: Path | None) -> Path:
    return (config or default_config()).with_name("keys")


def presets_folder() -> Path:
    """The wheel carries the presets inside the package; a checkout has them beside it."""
    packaged = PACKAGE / "presets"
    return packaged if packaged.is_dir() else PACKAGE.parent / "presets"


def state_dir(policy: Policy, override: Path | None) -> Path:
    if chosen := override or policy.session.dir:
        return override if override and override.is_absolute() else Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_state_path(_APP, appauthor=False)


def protected_paths(config: Path | None, state: Path | None, home: str | None = None) -> tuple[str, ...]:
    """The files and folders that an agent may not change."""
    config = config or default_config()
    paths = [config, pins_file(config), keys_folder(config), PACKAGE, presets_folder()]
    paths += [Path(home or os.path.expanduser("~"), parent, _APP) for parent in _USUAL_PARENTS]
    if state:
        paths.append(state)
    if may_be_absent(config):
        paths.append(config.parent)
    if Path(sys.prefix).name == _APP:  # an environment of its own, as pipx and uv make
        paths.append(Path(sys.prefix))
    return tuple(dict.fromkeys(map(os.path.abspath, paths)))
