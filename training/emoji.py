"""Words for common emoji. To the English encoder, every one of them is the same unknown sign."""

EMOJI = {
    "great": "👍👌👏🙌✅💯💪🔥🎉🥳🤩⭐🌟✨🏆👑🆒",
    "love it": "❤♥💕💖💗💙💚💛💜🧡😍🥰😘🫶😻",
    "happy": "😀😃😄😁😊☺🙂😎🤗😋😌😇",
    "thanks": "🙏",
    "awful": "👎❌💩🤮🤢🚫⛔🗑🖕",
    "angry": "😡😠🤬😤👿",
    "sad": "😞😔😢😭☹🙁😟😥😩😫😣😖💔😿😓😰",
    "ugh": "🙄😒😑😕🤦😬😴🥱😱",
    "meh": "😐🤷😶🤔",
}
