"""One colour for a topic, on every page and in the report."""

import colorsys
from functools import cache

# Mid tones, which read on white and on near-black alike.
_FIRST = (
    "#2a9d8f", "#e76f51", "#4c78c9", "#e0a526", "#9a6bc4", "#5fa845",
    "#d9588e", "#3aaed4", "#b07a4a", "#7d86e8", "#c44545", "#93a030",
)  # fmt: skip
NEUTRAL = "#8d9896"
_GOLDEN_TURN = 0.381966  # a step around the hues that keeps near ids far apart


@cache
def topic_colour(topic_id: int) -> str:
    """Depends on the id alone, so that no edit recolours another topic."""
    if topic_id <= len(_FIRST):
        return _FIRST[topic_id - 1]
    # At one lightness, blue vanishes on black and yellow on white; so aim at a brightness.
    hue, wanted = topic_id * _GOLDEN_TURN % 1, (0.48, 0.55, 0.62)[topic_id % 3]
    shades = (colorsys.hls_to_rgb(hue, lightness / 50, 0.55) for lightness in range(50))
    channels = min(shades, key=lambda shade: abs(colorsys.rgb_to_yiq(*shade)[0] - wanted))
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def tint(colour: str, opacity: float) -> str:
    """A colour that lets the page show through, and so suits light and dark alike."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.2f})"
