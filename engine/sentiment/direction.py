"""What a question asks for, likes (1), dislikes (-1) or any comment (0), by its wording and its
answers. The wordings were listed by a language model.
"""

import re

import numpy as np

FEWEST_JUDGING = 20  # answers that praise or blame, for them to have a say
ONE_SIDED = 0.9  # of those, for a question whose wording does not tell
MOSTLY = 0.6  # for one whose wording does

_LIKED = r"lik(?:e|ed|es|ing)|lov(?:e|ed)|enjoy\w*|valued?|appreciated?|satisfied|happy|pleased"
_DISLIKES = re.compile(
    rf"(?:not|n.t|least)(?: (?:you|we|do|go|so|as|very))* (?:{_LIKED}|well|good|favou?rite|work\w*)"
    rf"|(?:{_LIKED})(?: the)? (?:least|less)|(?:could|can|should|would|to)\b.{{0,50}}"
    r"\b(?:better|differently|change|fix)|(?:more|higher) (?:satisfied|score|rating)"
    r"|\b(?:dislik|improv|complain|frustrat|disappoint|dissatisf|annoy|weakness|drawback|downside"
    r"|disadvantage|pain point|verbesser|störe?n?t|schwäche|nachteil|kritik|beschwerde|unzufrieden"
    r"|amélior|déplu|déplaî|mejorar|melhorar|miglior[ai]r|verbeter)\w*"
    r"|\b(?:hate|worst|wrong|cons|negatives?|unhappy|problems?|challenges?|missing)\b"
    r"|(?:nicht|weniger|wenigsten)(?: so)?(?: gut)? (?:gefallen|gefällt|gut)|besser machen"
    r"|gef[aä]ll\w+ .{0,40}\b(?:nicht|weniger|wenigsten)|(?:moins|pas) (?:aimé|apprécié|plu)"
    r"|(?:aim|appréci)\w+(?:-vous)? (?:le moins|pas)|(?:no|não|non|menos)(?: \w\w)? (?:gust|gost"
    r"|piac)\w+|(?:gust|gost|piac)\w+(?: di)? (?:menos|meno)|改善|改进|不满|不満"
)
_LIKES = re.compile(
    r"(?<!would )(?<!would you )(?<!'d )(?<!’d )(?<!was it )\b(?:lik(?:e|ed|es)|lov(?:e|ed))\b"
    r"(?! to\b)|\b(?:enjoy\w*|appreciated?|best|favou?rite|strengths?|pros|positives?|praise"
    r"|advantages?|compliments?|highlights?|gefallen|gefällt|stärken|vorteile|lob|aimez|aimé"
    r"|apprécié|appréciez|points forts|gusta|gustó|gosta|gostou|piace|piaciuto|bevalt)\b"
    r"|(?:was|is|were) good|(?:do|doing|did|done|went|work\w*) (?:\w+ )?well|value most"
    r"|良かった|喜欢|优点"
)
# Wordings that hold such words, and still ask for anything.
_EITHER = re.compile(
    r"^(?:how|wie|comment|cómo|come|hoe) (?:did|do|was|hat|haben|gefäll?t|gefallen|avez)\b.*"
    r"\b(?:like|enjoy|gefallen|gefällt|aimé|apprécié)\b|^wie gef|\b(?:was|is|it)\b.{0,40} like\W*$"
    r"|best (?:describes?|buy|western|way)|(?:satisfied|happy|good|well) (?:or|and)\b.*"
    r"|(?:so that|to help|helps?) (?:us|we)\b.*|ha(?:s|ve) improved"
)


def of(question: str, leans: np.ndarray) -> int:
    """`leans` are those of the answers: above zero for praise."""
    wording = " ".join(question[:1000].casefold().replace("_", " ").split())
    rest, blames = _DISLIKES.subn(" ", _EITHER.sub(" ", wording))
    praises = bool(_LIKES.search(rest))
    if blames and praises:
        return 0
    worded = praises - bool(blames)
    judging = leans[np.abs(leans) >= 0.5]
    if len(judging) < FEWEST_JUDGING:
        return worded
    side = worded or (1 if np.median(judging) > 0 else -1)
    agreeing = np.mean(judging * side > 0)
    return side if (agreeing >= (MOSTLY if worded else ONE_SIDED)) else 0
