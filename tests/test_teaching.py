"""training/: the surveys, and the teaching of an adapter."""

import csv

import numpy as np
import pytest
import torch

from benchmarks import generated
from training import surveys
from training.teaching import Student, teach


@pytest.fixture(scope="module")
def taught():
    return surveys.read(surveys.TAUGHT)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    generated.encoder(
        path := tmp_path_factory.mktemp("teaching") / "tiny", width=32, depth=1, heads=2
    )
    return path


def sentences(texts):
    """Short answers, such as "too expensive", are the same everywhere."""
    return {text.casefold() for text in texts if len(text.split()) >= 9}


def test_every_code_is_in_its_frame_and_no_held_out_sentence_is_taught(taught):
    held_out = surveys.read(surveys.HELD_OUT)
    for survey in (*taught, *held_out):
        known = {t.name for t in survey.topics} | {surveys.NONE, surveys.GENERAL, surveys.OTHER}
        assert survey.answers and all(known >= set(answer.tones) for answer in survey.answers)
    one, other = (sentences(a.text for s in some for a in s.answers) for some in (taught, held_out))
    assert not one & other


def test_no_sentence_of_the_test_corpora_is_taught(taught, shared):
    written = sentences(answer.text for survey in taught for answer in survey.answers)
    for path in (
        *shared.glob("coded/*.csv"),
        *shared.glob("field/*.csv"),
        shared / "faults/tone.csv",
    ):
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            assert not written & sentences(cell for row in csv.reader(file) for cell in row)


def test_texts_that_are_packed_into_a_row_do_not_see_each_other(folder):
    student = Student(folder).eval().requires_grad_(False)
    texts = generated.texts(30)
    alone = [
        student.bert(torch.tensor([student.tokenizer.encode(text).ids]))[0].mean(dim=1)
        for text in texts
    ]
    expected = torch.nn.functional.normalize(torch.cat(alone))
    assert torch.allclose(student.read(texts).embeddings, expected, atol=1e-5)


def test_teaching_lowers_the_loss_and_gives_a_change_of_low_rank(folder, taught):
    losses = []
    student = teach(folder, taught[:1], 10, 1.0, report=lambda *told: losses.append(told[2]))
    assert np.mean(losses[-5:]) < 0.8 * np.mean(losses[:5])
    adapter = student.adapter("base")
    assert {np.linalg.matrix_rank(adapter.change(layer)) for layer in adapter.changes} == {16}
