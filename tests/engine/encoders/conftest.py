import pytest

from benchmarks import generated

TEXTS = [*generated.texts(120, words=(1, 9)), "", " ".join(generated.WORDS[:62])]  # a full one


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return generated.encoder(tmp_path_factory.mktemp("encoder"), width=64, depth=2, heads=4)


@pytest.fixture(autouse=True)
def no_forced_precision(monkeypatch):
    monkeypatch.delenv("PITH_PRECISION", raising=False)
