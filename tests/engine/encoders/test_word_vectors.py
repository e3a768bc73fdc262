import gzip
import tracemalloc

import numpy as np
import pytest

from pith.engine.encoders.word_vectors import read_word_vectors
from pith.engine.errors import InputError

LINES = "the 9 9 9\ncard 1 2 3\nstraße -1 0.5 1e-2\n"
FILES = {
    "glove.txt": LINES.encode(),
    "word2vec.txt": f"3 3\n{LINES}".encode(),
    "fasttext.vec": f"3 3\n{LINES}".replace("\n", " \n").encode(),
    "windows.txt": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "packed.vec.gz": gzip.compress(f"3 3\n{LINES}".encode()),
}


def read(folder, content, words, name="vectors.txt"):
    (folder / name).write_bytes(content)
    return read_word_vectors(folder / name, words, seed=0)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_vectors(tmp_path, name):
    vectors, found = read(tmp_path, FILES[name], ["straße", "absent", "card"], name)
    assert found.tolist() == [True, False, True]
    assert vectors[found] == pytest.approx(np.array([[-1, 0.5, 0.01], [1, 2, 3]]))
    assert np.isfinite(vectors).all()


def test_the_exact_word_beats_another_case_and_a_phrase(tmp_path):
    content = b"Paris 1 1\nCard 2 2\ncard game 3 3\ncard 4 4\nPARIS 5 5\n"
    assert read(tmp_path, content, ["paris", "card"])[0].tolist() == [[1, 1], [4, 4]]


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "large.txt"
    path.write_text("".join(f"w{n}{' 0.125' * 100}\n" for n in range(10_000)))
    tracemalloc.start()
    _, found = read_word_vectors(path, ["w9999", "absent"], seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.tolist() == [True, False]
    assert peak < path.stat().st_size / 20


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.txt", b"", "not a text file of word vectors"),
        ("prose.txt", b"Dear customer, thank you\n", "not a text file of word vectors"),
        ("binary.bin", b"1 2\ncard \x00\x00\x80\x3f\x00\x00\x00\x40", "not a text file"),
        ("short.txt", b"the 1 2\ncard 1\n", "Line 2 of short.txt does not hold 2 numbers"),
        ("nan.txt", b"the 1 2\ncard nan 1\n", "Line 2"),
        ("german.txt", b"karte 1 2\n", "holds none of the 1 words"),
        ("cut.gz", gzip.compress(b"the 1 2\n" * 99, mtime=0)[:20], "Cannot read"),
    ],
)
def test_a_bad_file_is_refused_in_plain_words(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, ["card"], name)
