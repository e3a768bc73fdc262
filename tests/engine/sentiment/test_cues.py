import pytest

from pith.engine.sentiment.cues import cues


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("Lovely food", 1),
        ("It wasn’t very good", -1),
        ("No problems at all", 1),
        ("Not open. Good coffee, nice staff", 1),
        ("The staff could be helpful", 0),
        ("More parking", -1),
        ("They could not have done any better", 1),
        ("Nothing they were fantastic", 1),
        ("We came on Tuesday", 0),
    ],
)
def test_negations_and_wishes_turn_a_cue(text, sign):
    found = cues(text)
    total = sum(worth for _, worth in found)
    assert (total > 0) - (total < 0) == sign
    assert all(text[at].isalpha() and not text[at - 1 : at].isalpha() for at, _ in found)


@pytest.mark.parametrize(
    ("text", "language", "worths"),
    [
        ("Vriendelijke mensen, maar een vieze kamer", "nl", [1, -1]),
        ("Het eten was niet lekker", "nl", [-0.5, -1]),
        ("Het bad was leeg", "nl", []),
        ("Schönes Zimmer und keine Probleme", "de", [1, -0.5, 1]),
        ("Rien à dire", "fr", []),
    ],
)
def test_each_language_has_its_own_cues(text, language, worths):
    assert [worth for _, worth in cues(text, (language,))] == worths
