"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from caivi_pipeline.cli.output import tell
from caivi_pipeline.common.system import exists

if TYPE_CHECKING:
    from caivi_pipeline.profile import Profile

project_option = click.option(
    "--project",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    envvar="CAIVI_PROJECT",
    help="The project's folder. Default: $CAIVI_PROJECT, else the current folder.",
)
config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    help="A profile to use. Default: the project's caivi.toml, else the built-in defaults.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
tool_option = click.option("--tool", help="Needed only where two tools share the release's name.")


def chosen_profile(config: Path | None, folder: Path) -> Profile:
    """The profile for a command that needs no project. Says which one it took."""
    from caivi_pipeline.common.errors import ProfileError
    from caivi_pipeline.profile import PROFILE_FILE, Profile, load_profile

    path = config or folder / PROFILE_FILE
    if config or path.is_symlink() or exists(path):  # a link may lead to a share that is down
        profile = load_profile(path)
        tell(f"Profile: {path}")
        return profile
    if folder != Path():
        raise ProfileError(f"{folder} is not a project: it has no {PROFILE_FILE}.")
    tell("Profile: the built-in defaults")
    return Profile()
