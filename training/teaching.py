"""Teach an encoder whether a text mentions a name, in which tone, and what is fit to be a name."""

import random
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import normalize, softplus
from transformers import BertModel

from pith.engine.encoders.adapter import (
    TEXT_SHARE,
    THRESHOLD,
    Adapter,
    spell_emoji,
)
from training.batches import GENERAL_NAMES, Batch, batches
from training.emoji import EMOJI
from training.surveys import Survey

RANK, TAUGHT_LAYERS = 16, 6  # the last ones
LEARNING_RATE, WARM_UP = 2e-3, 0.05
HEAD_STEPS, HEAD_RATE = 150, 4e-3  # of `temper`
ROW_TOKENS = 128  # texts are packed into rows, so that little is spent on padding
# A head's logit is this times a cosine. So a tone moves a state little, and subjects stay whole.
HEAD_SCALE = 25.0
TONE_FOCUS = 8.0  # how closely a mention's tone is read at the tokens nearest to its name
TONE_WEIGHT, NAME_WEIGHT = 0.7, 0.2
ANCHOR_WEIGHT = 4.0  # holds embeddings near what they were, which keeps finer subjects apart
SLOPE, POOLING = 16.0, 2.0  # from a score to a word's logit; from those to the answer's
AKIN, STRANGER_WEIGHT = 0.45, 0.5  # a cosine between names; beside a name of the frame
_TONES = ("positive", "negative")

Report = Callable[[int, int, float], None]  # told of each step: its number, how many, and its loss


class LowRank(nn.Module):
    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen, self.is_on = frozen, True
        self.down = nn.Parameter(torch.randn(RANK, frozen.in_features) * frozen.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, states: Tensor) -> Tensor:
        out: Tensor = self.frozen(states)
        return out + states @ self.down.T @ self.up.T if self.is_on else out


class Read(NamedTuple):
    embeddings: Tensor  # texts x width, of unit length
    states: Tensor  # texts x tokens x width, of unit length
    is_word: Tensor  # texts x tokens
    starts: Tensor  # texts x tokens: each token's first character


class Student(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.bert = BertModel.from_pretrained(folder, add_pooling_layer=False).requires_grad_(False)
        self.changes: dict[str, LowRank] = {}
        first = self.bert.config.num_hidden_layers - TAUGHT_LAYERS
        for name, module in list(self.bert.named_modules()):
            if isinstance(module, nn.Linear) and int(name.split(".")[2]) >= first:
                self.changes[name] = LowRank(module)
                self.bert.set_submodule(name, self.changes[name])
        self.heads = nn.Linear(self.bert.config.hidden_size, 3)  # praise, blame, fit for a name
        nn.init.zeros_(self.heads.weight)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(min(ROW_TOKENS, self.bert.config.max_position_embeddings))
        spell_emoji(self.tokenizer, EMOJI)

    def read(self, texts: Sequence[str]) -> Read:
        found = self.tokenizer.encode_batch(texts)
        lengths, device = np.array(list(map(len, found))), self.heads.weight.device
        rows, firsts = _packed(lengths)
        ids, positions, owners = np.zeros((3, rows.max() + 1, ROW_TOKENS), np.int64)
        starts, is_word = np.zeros((2, len(texts), lengths.max()), np.int64)
        for text, (encoding, row, first) in enumerate(zip(found, rows, firsts, strict=True)):
            place = row, slice(first, first + len(encoding))
            ids[place], positions[place], owners[place] = encoding.ids, range(len(encoding)), ~text
            starts[text, : len(encoding)] = [start for start, _ in encoding.offsets]
            is_word[text, 1 : len(encoding) - 1] = [
                any(map(str.isalnum, token)) for token in encoding.tokens[1:-1]
            ]
        is_word[:, 0] = ~is_word.any(axis=1)

        def placed(array: np.ndarray) -> Tensor:
            return torch.tensor(array, device=device)

        sees = placed(owners[:, None, :, None] == owners[:, None, None, :])
        packed = self.bert(placed(ids), sees, position_ids=placed(positions)).last_hidden_state
        steps = np.arange(lengths.max())
        tokens = (rows * ROW_TOKENS + firsts)[:, None] + np.minimum(steps, lengths[:, None] - 1)
        states = packed.flatten(0, 1).index_select(0, placed(tokens.ravel()))
        states = states.view(*tokens.shape, -1)
        sums = (placed(steps < lengths[:, None]).float()[:, None] @ states)[:, 0]
        return Read(normalize(sums), normalize(states, dim=2), placed(is_word > 0), placed(starts))

    @torch.no_grad()
    def untaught(self, texts: Sequence[str]) -> Tensor:
        for change in self.changes.values():
            change.is_on = False
        embeddings = self.read(texts).embeddings
        for change in self.changes.values():
            change.is_on = True
        return embeddings

    def logits(self, vectors: Tensor) -> Tensor:
        return HEAD_SCALE * normalize(vectors) @ self.heads.weight.T + self.heads.bias

    def loss(self, batch: Batch) -> Tensor:
        texts = [answer.text for answer in batch.answers]
        count, names = len(texts), len(batch.names) + len(batch.strangers)
        read = self.read([*texts, *batch.names, *batch.strangers, *batch.phrases])
        whole, named = read.embeddings[:count], read.embeddings[count : count + names]
        answers = Read(*(array[:count] for array in read))
        cosines = (answers.states @ named.T).masked_fill(~answers.is_word[:, :, None], -1)
        scores = (1 - TEXT_SHARE) * cosines + TEXT_SHARE * (whole @ named.T)[:, None]
        mentions = _mention_loss(batch, scores, named)
        fit = self.logits(read.embeddings[count:])[:, 2]
        is_name = np.pad(~batch.is_description, (0, len(batch.strangers)), constant_values=True)
        of_names = fit[:names][fit.new_tensor(is_name).bool()]
        naming = softplus(-of_names).mean() + softplus(fit[names:]).mean()
        anchored = max(count // 2, 1)  # a sample, since each costs another pass
        drift = 1 - (whole[:anchored] * self.untaught(texts[:anchored])).sum(dim=1).mean()
        tones = self._tone_loss(batch, answers, cosines.detach())
        return (
            (mentions + TONE_WEIGHT * tones) / count + NAME_WEIGHT * naming + ANCHOR_WEIGHT * drift
        )

    def _tone_loss(self, batch: Batch, answers: Read, cosines: Tensor) -> Tensor:
        """Of whole answers, of the halves of joined ones, and of the words around each mention."""
        vectors, tones = [], []
        for row, start, end, held in batch.stretches:
            within = (answers.starts[row] >= start) & (answers.starts[row] < end)
            part = (within & answers.is_word[row]).float()
            is_whole = end - start == len(batch.answers[row].text)
            vectors.append((row, None if is_whole else part))
            tones.append(held)
        for row, answer in enumerate(batch.answers):
            for code, tone in answer.tones.items():
                if len(answer.tones) > 1 and code in batch.topics and tone != "?":
                    near = (TONE_FOCUS * cosines[row, :, batch.topics.index(code)]).softmax(dim=0)
                    vectors.append((row, near))
                    tones.append({tone})
        if not tones:
            return cosines.new_zeros(())
        states = answers.states.unbind()
        said = [
            answers.embeddings[row] if shares is None else shares @ states[row]
            for row, shares in vectors
        ]
        targets = cosines.new_tensor([[tone in held for tone in _TONES] for held in tones])
        return cross_entropy(self.logits(torch.stack(said))[:, :2], targets, reduction="sum")

    def adapter(self, base: str) -> Adapter:
        def stored(tensor: Tensor) -> np.ndarray:
            return tensor.detach().cpu().numpy().astype(np.float16)

        heads = torch.column_stack([HEAD_SCALE * self.heads.weight, self.heads.bias])
        changes = {name: (stored(c.up), stored(c.down)) for name, c in self.changes.items()}
        return Adapter(base, changes, stored(heads), EMOJI)


def _mention_loss(batch: Batch, scores: Tensor, named: Tensor) -> Tensor:
    """`scores` are answers x tokens x names, the frame's and then the strangers."""
    of_words, framed = SLOPE * (scores - THRESHOLD), len(batch.names)
    # The frame's topics contest each word, as they do in Pith. Nets and strangers stand by.
    rivals = 1 - torch.eye(len(named), device=named.device)
    topics = len(batch.topics) + len(GENERAL_NAMES)
    rivals[topics:] = rivals[:, topics:] = 0
    of_words = of_words - (of_words.exp() @ rivals).log1p()
    logits = (POOLING * of_words).logsumexp(dim=1) / POOLING
    targets, weights = named.new_tensor(batch.targets), named.new_tensor(batch.weights)
    loss = cross_entropy(logits[:, :framed], targets, weights, reduction="sum")
    # A stranger is a no, unless it is akin to a name that the answer does mention.
    akin = targets @ (named[:framed] @ named[framed:].T > AKIN).float() > 0
    is_no = ~akin & named.new_tensor(batch.is_coded).bool()[:, None]
    return loss + STRANGER_WEIGHT * softplus(logits[:, framed:][is_no]).sum()


def _packed(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each text's row and its place there: the longest first, into the first row with room."""
    rows, firsts, used = np.zeros((3, len(lengths)), np.int64)
    for text in np.argsort(-lengths, kind="stable"):
        rows[text] = np.argmax(used + lengths[text] <= ROW_TOKENS)
        firsts[text] = used[rows[text]]
        used[rows[text]] += lengths[text]
    return rows, firsts


def teach(
    folder: Path,
    surveys: Sequence[Survey],
    passes: int,
    strength: float,
    device: str = "cpu",
    report: Report = lambda *_: None,
) -> Student:
    torch.manual_seed(0)
    student, chance = Student(folder).to(device).eval(), random.Random(0)
    _fit(student, [batch for _ in range(passes) for batch in batches(surveys, chance)], report)
    temper(student, surveys, strength, report)
    return student


def temper(student: Student, surveys: Sequence[Survey], strength: float, report: Report) -> None:
    """Scale the change down to this `strength`, and fit the heads to that.

    Written answers have a manner of their own, and the whole change reads real ones less well.
    """
    for change in student.changes.values():
        change.requires_grad_(False).up.mul_(strength)
    _fit(student, list(islice(batches(surveys, random.Random(1)), HEAD_STEPS)), report, HEAD_RATE)


def _fit(student: Student, steps: list[Batch], report: Report, rate: float = LEARNING_RATE) -> None:
    changed = [weights for c in student.changes.values() for weights in (c.up, c.down)]
    adam = torch.optim.AdamW([*changed, *student.heads.parameters()], rate, fused=True)
    rates = torch.optim.lr_scheduler.LambdaLR(
        adam, lambda step: min((step + 1) / max(WARM_UP * len(steps), 1), 1 - step / len(steps))
    )
    for step, batch in enumerate(steps, 1):
        loss = student.loss(batch)
        adam.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(changed, 1.0)
        adam.step()
        rates.step()
        report(step, len(steps), float(loss.detach()))
