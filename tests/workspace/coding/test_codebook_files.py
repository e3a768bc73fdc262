import json

import numpy as np
import pytest
from safetensors.numpy import load, save

from pith.engine.codebook import edits as e
from pith.engine.codebook import file
from pith.engine.errors import InputError
from pith.workspace.coding import codebooks, proposals, runs
from tests.generated import apply
from tests.workspace.reading import verdicts


def test_another_machine_gives_the_same_codes(view, edit, exported, monkeypatch, tmp_path):
    view = edit(view, proposals.split(view, 0, 2)[0])
    view = edit(view, e.Assign(3, proposals.hashes(view, np.arange(4))))
    view = edit(view, e.Pin(3, proposals.hashes(view, np.arange(2))))
    view = edit(view, proposals.new_topic(view, ("melon",), ("late courier van",), 0.6).edit)
    saved, expected = codebooks.to_file(view.codebook), verdicts(view.coding)
    history = [step.summary for step in codebooks.history(view.run_id)]
    rows = [text for text in view.texts(np.arange(200)) if len(text.split()) > 4]
    assert not any(text.encode() in saved for text in rows)

    monkeypatch.setenv("PITH_HOME", str(tmp_path / "elsewhere"))
    there = apply(codebooks.from_file(saved), exported[0])
    assert verdicts(there.coding) == expected
    assert [step.summary for step in codebooks.history(there.run_id)] == history


def changed(saved, change):
    """A file with a right checksum, as someone who meant harm would make it."""
    manifest, arrays = file.unpack(saved)
    manifest, arrays = json.loads(manifest), dict(load(arrays))
    change(manifest, arrays)
    return file.pack(json.dumps(manifest).encode(), save(arrays))


FAULTS = {
    "newer": ("newer Pith", lambda m, a: m.update(format=99)),
    "path": ("names a path", lambda m, a: m["info"].update(encoder="../../encoders")),
    "home": ("names a path", lambda m, a: m["info"].update(encoder="~")),
    "hub name": ("names a path", lambda m, a: m["info"].update(encoder="someone/model")),
    "unknown encoder": ("needs the encoder", lambda m, a: m["info"].update(encoder="model")),
    "module as model": ("os.system", lambda m, a: m["info"].update(model="os.system")),
    "setting": ("epochs", lambda m, a: m["info"]["settings"].update(epochs=-1)),
    "cut-off": ("content is not", lambda m, a: m["info"].update(cutoff="high")),
    "names": ("do not fit", lambda m, a: m["names"].pop()),
    "kind of edit": ("content is not", lambda m, a: m["edits"].append({"kind": "exec"})),
    "edit's topic": ("no topic 99", lambda m, a: m["edits"].append({"kind": "hide", "topic": 99})),
    "edit's text": ("hash", lambda m, a: m["edits"].append({"kind": "dismiss", "texts": [2**70]})),
    "ids": ("topic ids", lambda m, a: m.update(next_topic_id=1)),
    "history": ("its history", lambda m, a: m.update(joined=[0])),
    "categories": ("its categories", lambda m, a: m.update(categories=[{"name": "x" * 10_000}])),
    "shape": ("do not fit", lambda m, a: a.update(centres=a["centres"][:, :3].copy())),
    "no scorer": ("its scorer", lambda m, a: [a.pop(k) for k in list(a) if "scorer" in k]),
    "no states": ("its scorer", lambda m, a: m["info"].update(reads="counts")),
    "centroids": ("its centroids", lambda m, a: a.pop("topics.component_weights")),
    "passages": ("thresholds", lambda m, a: m["info"]["passage_rules"].update(passage_tokens=1)),
    "missing": ("content is not", lambda m, a: a.pop("word_vectors")),
    "nan": ("not numbers", lambda m, a: a.update(centres=a["centres"] * np.nan)),
}


@pytest.mark.parametrize(("cause", "fault"), FAULTS.values(), ids=FAULTS)
def test_a_wrong_codebook_is_refused_and_nothing_is_stored(exported, cause, fault):
    with pytest.raises(InputError, match=cause):
        codebooks.from_file(changed(exported[1], fault))
    assert runs.listed() == []


def test_a_network_that_lacks_a_layer_is_named_when_it_is_first_used(exported):
    saved = changed(exported[1], lambda m, a: a.pop("model.network.spread.bias"))
    with pytest.raises(InputError, match="weights do not fit its model"):
        apply(codebooks.from_file(saved), exported[0])


def test_damage_is_noticed(exported):
    saved = exported[1]
    flipped = saved[:-100] + bytes([saved[-100] ^ 1]) + saved[-99:]
    for data in (b"", b"id,text\n", saved[: len(saved) // 2], flipped):
        with pytest.raises(InputError, match=r"not a whole|damaged"):
            codebooks.from_file(data)
    assert codebooks.from_file(changed(saved, lambda m, a: None)) == 1


def test_a_file_of_pith_0_1_lacks_some_fields_and_opens(exported):
    def as_it_was(manifest, _):
        for name in ("joined", "categories", "keep_to_list"):
            del manifest[name]

    assert runs.get(codebooks.from_file(changed(exported[1], as_it_was))).recipe.categories == ()
