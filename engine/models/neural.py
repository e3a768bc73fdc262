"""A trained network as a Model: coding texts, and saving and loading."""

from collections.abc import Mapping
from dataclasses import astuple, fields
from functools import partial

import numpy as np
import torch
from torch import Tensor

from pith.engine.models.coding import BLOCK_CELLS, code_in_blocks, shown_weights
from pith.engine.models.devices import block_cells, if_it_fits, ordered_sums, seeded
from pith.engine.models.features import Projection
from pith.engine.models.network import Architecture, Batch, Network, Shape
from pith.engine.models.result import Codes, Controller, Corpus, Settings, Topics


class NeuralModel:
    """Computes in float64 and rounds to float32.

    A matrix product sums in an order that depends on the batch's size. The rounding hides that,
    so a text gets the same code alone as among others.
    """

    def __init__(self, network: Network, projection: Projection, dictionary: Tensor) -> None:
        self._network = network.double().eval().requires_grad_(False)
        self._projection = Projection(*(part.astype(np.float64) for part in astuple(projection)))
        self._dictionary = dictionary.detach().double()

    @property
    def device(self) -> str:
        return self._dictionary.device.type

    def code(self, corpus: Corpus, *, detail: bool = False) -> Codes:
        """A card that runs out of memory gets half the block. At last the model leaves it."""
        code = partial(self._code, corpus, detail=detail)
        size = 0 if self.device == "cpu" else if_it_fits(partial(block_cells, self.device)) or 0
        while size >= BLOCK_CELLS:
            if codes := if_it_fits(partial(code, size)):
                return codes
            size //= 2
        self.move_to("cpu")
        return code(BLOCK_CELLS)

    def move_to(self, device: str) -> "NeuralModel":
        self._network, self._dictionary = self._network.to(device), self._dictionary.to(device)
        return self

    def _code(self, corpus: Corpus, size: int, *, detail: bool) -> Codes:
        code_block = partial(self._code_block, detail=detail)
        with ordered_sums(self.device):
            return code_in_blocks(corpus, self._dictionary.shape[1], code_block, size)

    def _code_block(self, corpus: Corpus, *, detail: bool) -> Codes:
        features = torch.from_numpy(self._projection.features(corpus)).to(self._dictionary.device)
        batch = Batch.of(features, corpus.counts, self._projection.idf)
        found = self._network.infer(batch, self._dictionary)
        raw = _array(found.document_codes)
        return Codes(
            shown_weights(raw),
            raw,
            Controller(*map(_array, found.controller)) if detail and found.controller else None,
            _array(found.word_codes) if detail else None,
        )

    def topics(self) -> Topics:
        return if_it_fits(self._topics) or self.move_to("cpu")._topics()

    def _topics(self) -> Topics:
        decoder = self._network.decoder
        mixture = map(_array, decoder.mixture() or ())
        return Topics(_array(self._dictionary.T), _array(decoder.space), *mixture)

    def arrays(self) -> dict[str, np.ndarray]:
        weights = self._network.state_dict()
        arrays = {f"network.{name}": _array(tensor) for name, tensor in weights.items()}
        for name, part in vars(self._projection).items():
            arrays[f"projection.{name}"] = part.astype(np.float32)
        return arrays | {"dictionary": _array(self._dictionary)}


def load_network(
    architecture: Architecture, settings: Settings, arrays: Mapping[str, np.ndarray], device: str
) -> NeuralModel:
    projection = Projection(*(arrays[f"projection.{field.name}"] for field in fields(Projection)))
    words, topics = arrays["dictionary"].shape
    shape = Shape(topics, words, projection.width, arrays["network.decoder.space"].shape[1])
    with seeded(0, "cpu"):  # building a network draws random weights
        network = architecture(shape, settings)
    network.load_state_dict(
        {name: torch.tensor(arrays[f"network.{name}"]) for name in network.state_dict()}
    )
    model = NeuralModel(network, projection, torch.tensor(arrays["dictionary"]))
    return if_it_fits(partial(model.move_to, device)) or model.move_to("cpu")


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.cpu().float().contiguous().numpy()  # in this order it needs no room on a card
