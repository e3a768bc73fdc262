"""Ask about many things: a few requests at once, smaller ones after a bad reply, nothing twice."""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from pith.engine.assistant.prompts import BadReplyError, Chat, Prompt, UnfitError, tokens
from pith.engine.progress import SILENT, Progress

AT_ONCE = 4
# A prompt and its reply should fit 4,096 tokens: Ollama cuts what does not, without a word.
ITEM_TOKENS = 1000
PATIENCE = 3  # bad replies in a row to batches of the full size, after which that is halved
FAILED_SHARE, FEWEST_FAILURES = 0.2, 5  # of the items; with more, the model is given up on


class Task(Protocol):
    """Its items are texts, and what it makes of a reply is JSON."""

    @property
    def batch(self) -> int:
        """The most items in a request."""

    @property
    def context(self) -> object:
        """All but the item that a result depends on."""

    def prompt(self, items: Sequence[str]) -> Prompt: ...

    def answers(self, items: Sequence[str]) -> Sequence[str]:
        """Those that the prompt holds, for the record."""

    def results(self, items: Sequence[str], reply: str) -> list[Any]:
        """One for each item. Raises BadReplyError."""


class Kept(Protocol):
    """Results that have been paid for. A dict will do."""

    def get(self, key: str, /) -> str | None: ...

    def __setitem__(self, key: str, result: str, /) -> None: ...

    def __delitem__(self, key: str, /) -> None: ...


class Outcome(NamedTuple):
    results: dict[str, Any]  # by item
    faults: dict[str, str]  # of those without one


@dataclass(frozen=True)
class Assistant:
    chat: Chat
    identity: str  # of the server and the model
    kept: Kept
    before_sending: Callable[[Sequence[str], int], None]  # gets the answers, and the tokens

    def ask(self, task: Task, items: Sequence[str], progress: Progress = SILENT) -> Outcome:
        """Raises UnfitError if too many items fail even by themselves."""
        items, results = list(dict.fromkeys(items)), self.recall(task, items)
        waiting = _Batches([item for item in items if item not in results], task.batch)
        running, faults = dict[Future[dict[str, Any]], list[str]](), dict[str, str]()

        def send(batch: list[str], prompt: Prompt) -> dict[str, Any]:
            found = dict(zip(batch, task.results(batch, self.chat.ask(prompt)), strict=True))
            self.keep(task, found)  # here, since the caller may have given up by now
            return found

        with ThreadPoolExecutor(AT_ONCE) as pool:
            while waiting or running:
                while waiting and len(running) < AT_ONCE:
                    prompt = task.prompt(batch := waiting.next())
                    self.before_sending(task.answers(batch), prompt.tokens)
                    running[pool.submit(send, batch, prompt)] = batch
                for done in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                    batch = running.pop(done)
                    try:
                        results |= done.result()
                        waiting.succeeded(batch)
                    except BadReplyError as fault:
                        if not waiting.halve(batch):
                            faults[batch[0]] = str(fault)
                if len(faults) > max(FEWEST_FAILURES, FAILED_SHARE * len(items)):
                    raise UnfitError(
                        f"The model failed on {len(faults)} of the first "
                        f"{len(faults) + len(results)}: its reply {commonest(faults.values())}."
                    )
                progress.advance((len(results) + len(faults)) / len(items))
        return Outcome(results, faults)

    def keep(self, task: Task, results: dict[str, Any]) -> None:
        for item, result in results.items():
            self.kept[self._key(task, item)] = json.dumps(result)

    def recall(self, task: Task, items: Iterable[str]) -> dict[str, Any]:
        known = ((item, self.kept.get(self._key(task, item))) for item in items)
        return {item: json.loads(kept) for item, kept in known if kept is not None}

    def forget(self, task: Task, items: Iterable[str]) -> None:
        for item in self.recall(task, items):
            del self.kept[self._key(task, item)]

    def _key(self, task: Task, item: str) -> str:
        return hashlib.sha256(json.dumps([self.identity, task.context, item]).encode()).hexdigest()


class _Batches:
    def __init__(self, items: Sequence[str], size: int) -> None:
        self._items, self._halves = deque(items), deque[list[str]]()
        self._size, self._bad_in_a_row = size, 0
        self._fresh: set[tuple[str, ...]] = set()

    def __bool__(self) -> bool:
        return bool(self._items or self._halves)

    def next(self) -> list[str]:
        """Halves go first, so that a model which fails at every size is found out cheaply."""
        if self._halves:
            return self._halves.popleft()
        batch = [self._items.popleft()]
        while self._items and len(batch) < self._size:
            if sum(map(tokens, (*batch, self._items[0]))) > ITEM_TOKENS:
                break
            batch.append(self._items.popleft())
        self._fresh.add(tuple(batch))
        return batch

    def succeeded(self, batch: list[str]) -> None:
        if tuple(batch) in self._fresh:
            self._bad_in_a_row = 0

    def halve(self, batch: list[str]) -> bool:
        self._bad_in_a_row += tuple(batch) in self._fresh
        if self._bad_in_a_row >= PATIENCE:
            self._size, self._bad_in_a_row = max(self._size // 2, 1), 0
        if middle := len(batch) // 2:
            self._halves.extendleft([batch[middle:], batch[:middle]])
        return bool(middle)


def commonest(faults: Iterable[str]) -> str:
    said = list(faults)
    return max(said, key=said.count)


def tokens_for(task: Task, items: Sequence[str]) -> int:
    """About how many the requests would hold, if none failed and none had been made before."""
    batches, total = _Batches(items, task.batch), 0
    while batches:
        total += task.prompt(batches.next()).tokens
    return total


def item_ids(items: Sequence[str]) -> list[str]:
    """Nobody who writes an answer can know them, and so none can speak of another by its id."""
    start = int.from_bytes(hashlib.sha256(json.dumps(items).encode()).digest()[:4])
    step = 101 + start // 900 % 26 * 30  # shares no factor with 900
    return [f"a{100 + (start + n * step) % 900}" for n in range(len(items))]
