"""caivi plan"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from caivi_pipeline.cli.options import chosen_profile, config_option, json_option, project_option, tool_option
from caivi_pipeline.cli.output import print_json, print_text
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.names import name_key, suggestion
from caivi_pipeline.common.system import exists

if TYPE_CHECKING:
    from caivi_pipeline.plan.sizes import Plan
    from caivi_pipeline.profile import Profile


@click.command("plan")
@click.argument("release", required=False)
@click.option("--setting", help="The care setting. Default: all of them, planning for the most demanding.")
@click.option("--expect", type=float, metavar="CRI", help="The true CRI that you expect of the tool, such as 5.")
@click.option("--difference", "points", type=float, metavar="POINTS", help="A change in CRI to detect, such as 10.")
@click.option(
    "--from",
    "start",
    type=float,
    metavar="CRI",
    help="Where that change starts, when no RELEASE is named. Default: the gate's limit.",
)
@tool_option
@config_option
@json_option
@project_option
def command(
    release: str | None,
    setting: str | None,
    expect: float | None,
    points: float | None,
    start: float | None,
    tool: str | None,
    config: Path | None,
    as_json: bool,
    folder: Path,
) -> None:
    """Say how many outputs an audit needs.

    \b
      caivi plan --setting icu              to pass, if no error is found
      caivi plan --expect 5                 to pass a tool whose CRI is 5, at the site's mix
      caivi plan 2.4                        to settle an open verdict
      caivi plan 2.4 --difference 10        to detect a rise of 10 from that release's CRI
      caivi plan --from 10 --difference 10  the same, before any audit

    Only RELEASE needs a project.
    """
    if start is not None and (release is not None or points is None or not 0 <= start < 100):
        raise click.UsageError("--from is a CRI from 0 to under 100. It goes with --difference, and without a RELEASE.")
    if expect is not None and not 0 <= expect < 100:
        raise click.UsageError("--expect is a CRI from 0 to under 100.")
    if config and release is not None:
        raise click.UsageError("A RELEASE is planned under the profile that scored it, so leave out --config.")
    if release is None:
        profile = chosen_profile(config, folder)
        use = _logged_use(folder, tool) if expect is not None and not (setting or config) else {}
        if not (use or setting):
            use = _declared_use(profile, tool, needed=expect is not None)
        result = _from_profile(profile, use, setting, expect, points, start)
    else:
        result = _from_release(folder, release, tool, setting, expect, points)
    if as_json:
        print_json(result)
        return
    from caivi_pipeline.plan.text import plan_text

    print_text(plan_text(result))


def _from_profile(
    profile: Profile,
    use: dict[str, float],
    setting: str | None,
    expect: float | None,
    points: float | None,
    start: float | None,
) -> Plan:
    from msgspec.structs import replace

    from caivi_pipeline.plan.sizes import assumed_baseline, detection, expectation, plan

    result = plan(profile, profile.acuity if setting is None else [_setting(profile, setting)])
    if use or expect is not None:
        result = replace(result, expect=expectation(profile, use or {result.setting: 1}, expect or 0.0))
    if points is None:
        return result
    baseline = assumed_baseline(profile, result.setting, result.max_cri if start is None else start)
    return replace(result, detect=detection(profile, baseline, points))


def _logged_use(folder: Path, tool: str | None) -> dict[str, float]:
    from caivi_pipeline.plan.stored import latest_logged_use
    from caivi_pipeline.profile import PROFILE_FILE
    from caivi_pipeline.project.project import Project

    return latest_logged_use(Project(folder), tool) if exists(folder / PROFILE_FILE) else {}


def _declared_use(profile: Profile, tool: str | None, *, needed: bool) -> dict[str, float]:
    tools = list(profile.use) if tool is None else [tool]
    if needed and len(tools) > 1:
        raise RefusedError(
            f"The profile declares the use of several tools: {', '.join(tools)}. Choose one with --tool."
        )
    return profile.use_of(tools[0]) if len(tools) == 1 else {}


def _from_release(
    folder: Path, release: str, tool: str | None, setting: str | None, expect: float | None, points: float | None
) -> Plan:
    from caivi_pipeline.plan.stored import plan_release
    from caivi_pipeline.project.project import Project

    project = Project(folder)
    setting = None if setting is None else _setting(project.profile, setting)
    return plan_release(project, project.find(release, tool), setting=setting, points=points, expect=expect)


def _setting(profile: Profile, typed: str) -> str:
    if name_key(typed) not in profile.setting_spellings:
        hint = suggestion(typed, profile.setting_spellings)
        raise RefusedError(f"There is no setting {typed}{hint}. The profile has {', '.join(profile.acuity)}.")
    return profile.setting_spellings[name_key(typed)]
