"""The one sentence at the top of a scorecard. It leads with the worst news, and is calm only when there is none."""

from typing import Literal, NamedTuple

from caivi_pipeline.common.figures import Cri
from caivi_pipeline.common.plurals import counted
from caivi_pipeline.common.words import listed, sentence
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.report import wording
from caivi_pipeline.scorecard.types import Scorecard

Tone = Literal["calm", "plain", "caution", "danger"]


class Gist(NamedTuple):
    """`tier` is the overall tier as it may be shown alone, and `tags` are what must stand beside it in a table."""

    sentence: str
    tone: Tone
    tier: str
    tier_tone: Tone
    tags: list[str]


def gist(standing: Standing) -> Gist:
    """What a release comes to, by what the rules find."""
    card = standing.card
    cri = card.cri if card else None
    objections = [each for each in standing.objections if each.rule.short_of != "a score"]
    urgent = list(dict.fromkeys(each.clause for each in objections if each.rule.effect == "fail"))
    doubts = list(dict.fromkeys(each.clause for each in objections if each.rule.effect != "fail"))
    looks_low = cri is not None and group_tone(cri) == "plain"

    said = _risk(card, cri, qualified=bool(objections)) if card and cri else _no_score(card)
    if urgent:
        said = f"{listed(urgent)}, although {said}" if looks_low else f"{listed(urgent)}; {said}"
    elif doubts:
        said = f"{said}, but {listed(doubts[:2])}" if looks_low else f"{said}; also, {listed(doubts[:2])}"

    tier, tier_tone = (wording.tier_words(cri, card), group_tone(cri)) if card and cri else ("No score", "caution")
    if looks_low:
        tier, tier_tone = ("Low, with cautions", "caution") if objections else ("Low", "calm")
    tags = list(dict.fromkeys(each.tag for each in objections))
    if card and card.sentinels_cleared:  # no caution, but a table must not let it vanish
        tags.append(f"{counted(card.sentinels_cleared, 'sentinel flag')} cleared")
    return Gist(sentence(said), "danger" if urgent else tier_tone, tier, tier_tone, tags)


def group_tone(cri: Cri) -> Tone:
    """A range that is all Low is plain and not calm: one figure cannot show that there is nothing to worry about."""
    if cri.tier == "Critical":
        return "danger"
    return "plain" if cri.tier == "Low" and cri.tier_certain else "caution"


def _no_score(card: Scorecard | None) -> str:
    if card is None:
        return "it has no current score"
    return "there is no score, because no randomly sampled output has been reviewed"


def _risk(card: Scorecard, cri: Cri, *, qualified: bool) -> str:
    others = wording.other_tiers(cri, card)
    if others and cri.tier == "Low":
        return f"on {counted(card.outputs, 'output')}, modelled risk could be anywhere from Low to {others}"
    if others:
        return f"modelled risk looks {cri.tier} but could be {others}"
    if qualified and cri.tier == "Low":
        return "average modelled risk is Low"
    return f"modelled risk is {cri.tier} across its whole 95% range"
