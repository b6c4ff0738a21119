"""What the names of the other tools and releases say about a release."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from itertools import combinations

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.hashing import fingerprint
from caivi_pipeline.common.holds import ID_LENGTH, Hold
from caivi_pipeline.common.names import (
    SKELETON_STEPS,
    before_it_was_a_date,
    is_mistyped,
    name_key,
    predecessor,
    skeleton,
)
from caivi_pipeline.common.words import listed, short
from caivi_pipeline.profile import ScoringProfile
from caivi_pipeline.profile.vocabulary import DEFAULT_TOOL


def look_alike_holds(names: Collection[ReleaseName]) -> dict[ReleaseName, list[Hold]]:
    """The holds on releases whose findings may be filed under another spelling. Both spellings share one hold."""
    holds = defaultdict(list)
    for tools in _alike({name.tool for name in names}, skeleton):
        hold = _hold(tools, f"The tools {_both(*tools)} may be one", "tool")
        for name in names:
            if name.tool in tools:
                holds[name].append(hold)
    for a, b in _one_slip_apart(names):
        if a.tool == b.tool:
            doubt = f'"{short(b.release)}" may be the release "{short(a.release)}", made a date by a spreadsheet'
            hold = _hold((a, b), doubt, "release")
        else:
            hold = _hold((a, b), f"The tools {_both(a.tool, b.tool)} share a release, and may be one", "tool")
        holds[a].append(hold)
        holds[b].append(hold)
    exact = {(name.tool, skeleton(name.release, SKELETON_STEPS)) for name in names}
    for a, b in _alike(names, _release_skeleton):
        if _is_next_in_line(a, b, exact) or _is_next_in_line(b, a, exact):
            continue
        if a.tool == b.tool:
            hold = _hold((a, b), f"The releases {_both(a.release, b.release)} may be one", "release")
        elif DEFAULT_TOOL in (a.tool, b.tool):
            tool = b.tool if a.tool == DEFAULT_TOOL else a.tool
            hold = _hold((a, b), f'Reviews of "{short(a.release)}" that name no tool may be of "{short(tool)}"', "tool")
        else:
            continue
        holds[a].append(hold)
        holds[b].append(hold)
    return dict(holds)


def _alike[Name](names: Iterable[Name], key: Callable[[Name], Hashable]) -> Iterator[tuple[Name, Name]]:
    groups = defaultdict(list)
    for name in sorted(names, key=str):
        groups[key(name)].append(name)
    return (pair for group in groups.values() for pair in combinations(group, 2))


def _one_slip_apart(names: Collection[ReleaseName]) -> Iterator[tuple[ReleaseName, ReleaseName]]:
    """One release under two tools that differ by a slip of the keys, and a release beside the date made of it."""
    for a, b in _alike(names, lambda name: name.release):
        if is_mistyped(a.tool, b.tool):
            yield a, b
    by_numbers = {(name.tool, name.release.replace("-", ".")): name for name in sorted(names)}
    for name in sorted(names):
        twins = (by_numbers.get((name.tool, typed)) for typed in before_it_was_a_date(name.release))
        yield from ((twin, name) for twin in twins if twin and twin != name)


def _release_skeleton(name: ReleaseName) -> str:
    """People also write a release as "scribe 2.4" or "release 2.4"."""
    whole = skeleton(name.release)
    return skeleton(whole.removeprefix(skeleton(name.tool)).removeprefix("release")) or whole


def _is_next_in_line(name: ReleaseName, twin: ReleaseName, known: set[tuple[str, str]]) -> bool:
    """Whether it is a 1.10 that follows a 1.9, and its twin a 1.1."""
    own = skeleton(name.release, SKELETON_STEPS)
    return own != skeleton(twin.release, SKELETON_STEPS) and (name.tool, predecessor(own)) in known


def _both(a: str, b: str) -> str:
    return f'"{short(a)}" and "{short(b)}"'


def _hold(pair: object, doubt: str, table: str) -> Hold:
    remedy = f"If so, join them with {table} under [aliases] in caivi.toml. If not, say so with `caivi resolve`."
    return Hold(fingerprint(pair)[:ID_LENGTH], "look_alike", f"{doubt}. {remedy}")


def unclaimed_use(profile: ScoringProfile, tool: str, tools: Iterable[str]) -> list[str]:
    """A gap, if a tool has no [use] table while some table names no tool: it may have been meant for this one."""
    known = set(map(name_key, tools))
    unclaimed = [f"[use.{short(name)}]" for name in profile.use if name_key(name) not in known]
    if not unclaimed or profile.use_of(tool):
        return []
    return [
        f"No audited tool has the name in {listed(unclaimed)}, and this tool's use is not declared. "
        f"Correct the name in caivi.toml, or add [use.{short(tool)}]."
    ]
