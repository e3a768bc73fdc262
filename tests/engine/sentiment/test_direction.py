import numpy as np
import pytest

from pith.engine.sentiment import direction


def leans(praising, blaming):
    return np.array([1.0] * praising + [-1.0] * blaming + [0.0] * 50)


@pytest.mark.parametrize(
    ("question", "asks"),
    [
        ("Likes", 1),
        ("What do you like best about using R?", 1),
        ("What did we do well?", 1),
        ("Was gefällt Ihnen an uns?", 1),
        ("Q9_dislikes", -1),
        ("What do you like least about using R?", -1),
        ("What don't you like?", -1),
        ("What could we do better?", -1),
        ("Was gefällt Ihnen nicht?", -1),
        ("¿Qué podemos mejorar?", -1),
        ("What do you like or dislike about us?", 0),
        ("Is there anything you would like to add?", 0),
        ("How likely are you to recommend us, and why?", 0),
        ("comment", 0),
        ("What was your experience like?", 0),
        ("How did you like the hotel?", 0),
        ("What best describes your visit to Best Buy?", 0),
        ("What went well and what did not?", 0),
        ("Wie hat Ihnen der Aufenthalt gefallen?", 0),
        ("Why are you satisfied or dissatisfied?", 0),
        ("Please tell us why, so that we can improve our service", 0),
    ],
)
def test_by_its_wording(question, asks):
    assert direction.of(question, leans(0, 0)) == asks


def test_answers_speak_for_a_bare_name_and_against_a_misread_wording():
    assert [direction.of("Q10", leans(n, 100 - n)) for n in (95, 70, 5)] == [1, 0, -1]
    assert direction.of("Q10", leans(5, 0)) == 0
    assert direction.of("Likes", leans(50, 50)) == 0
