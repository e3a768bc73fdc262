"""Finding a run's question in the next file."""

import pytest

from pith.engine.errors import InputError
from pith.engine.tables import Column
from pith.workspace.data import datasets
from pith.workspace.data.datasets import matching_column

QUESTION = "What could we do better?"


def match(*described):
    columns = [
        Column(position, name, name, kind, filled, filled)
        for position, (name, kind, filled) in enumerate(described)
    ]
    return matching_column(QUESTION, columns, 0)


def test_a_reworded_question_is_found_wherever_it_moved():
    assert match(("Why?", "text", 90), ("What can we do better?", "text", 20)) == 1


def test_the_comment_wins_over_the_rating_under_one_name():
    assert match((QUESTION, "number", 90), (QUESTION, "text", 20)) == 1


def test_of_a_question_asked_twice_the_fuller_column_wins():
    assert match((QUESTION, "text", 93), (QUESTION, "text", 117)) == 1


def test_the_only_column_of_texts_needs_no_likeness():
    assert match(("Why?", "text", 90), ("id", "id", 90)) == 0


@pytest.mark.parametrize("names", [(QUESTION, QUESTION), ("Why?", "Anything else?")])
def test_a_tie_or_no_likeness_is_left_to_the_analyst(names):
    with pytest.raises(InputError, match="--text"):
        match(*((name, "text", 90) for name in names))


def test_a_file_that_an_earlier_release_read_otherwise_is_kept_anew(monkeypatch):
    content = b"id,text,n\n1,late van,2\n2,rude staff,3\n3,cold soup,1\nTotal,,6\n"
    with monkeypatch.context() as patch:
        patch.setattr("pith.engine.tables.read.only_respondents", lambda table: table)
        earlier = datasets.add(datasets.read(content, "a.csv"))
    now, again = (datasets.add(datasets.read(content, "a.csv")) for _ in range(2))
    assert (earlier.rows, now.rows, again.id) == (4, 3, now.id)
