"""A model behind an OpenAI-compatible server."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx2
import openai

from pith.engine.assistant.connection import Connection
from pith.engine.assistant.prompts import BadReplyError, Prompt, Reply
from pith.engine.errors import InputError, one_line

RETRIES = 4  # after a 429, a server's fault or a broken connection, when Retry-After allows
CONNECT_SECONDS, LIST_SECONDS, REPLY_SECONDS = 5.0, 15.0, 300.0
LONGEST_REPLY = 6000  # tokens, thoughts included; a model that loops must end somewhere
LONGEST_WAIT = 120  # seconds; the library gives up on a longer Retry-After
LISTED_MODELS = 8
# The library adds what OPENAI_ORG_ID and its like hold, which was meant for another server.
_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
# Each makes replies better, and some server refuses it, in words such as these.
_OPTIONS = {
    "temperature": ("temperature",),
    "max_tokens": ("max_tokens",),
    "response_format": ("response_format", "schema", "grammar"),
}


class _Hello(Reply):
    ready: bool


HELLO = Prompt('Reply with this JSON: {"ready": true}', {}, _Hello)


class _Http(httpx2.Client):
    """Keeps the library, and all of a job's threads, to what was agreed with the analyst."""

    def __init__(self, connection: Connection) -> None:
        # No host but the agreed one may read the answers. Under https, a proxy only passes them on.
        may_use_proxy = not (connection.is_local or connection.is_in_the_clear)
        super().__init__(follow_redirects=False, trust_env=may_use_proxy)
        self._key, self._not_before = connection.key, 0.0

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
        time.sleep(max(self._not_before - time.monotonic(), 0))
        try:
            response = super().send(request, **options)
        except httpx2.ReadTimeout:  # the library would ask again, for what may have been charged
            raise _NoReplyError from None
        # The library has the one request wait. The others must too.
        if response.status_code == 429 and (asked := response.headers.get("retry-after", "")):
            seconds = float(asked) if asked.replace(".", "", 1).isdecimal() else 0
            self._not_before = time.monotonic() + seconds * (seconds <= LONGEST_WAIT)
        return response


class _NoReplyError(openai.OpenAIError):
    pass


class Server:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._refused = connection, set[str]()
        self._seconds = _reply_seconds()
        self._client = openai.OpenAI(
            base_url=connection.url,
            api_key=connection.key or "none",
            timeout=openai.Timeout(self._seconds, connect=CONNECT_SECONDS),
            max_retries=RETRIES,
            http_client=_Http(connection),
        )

    def close(self) -> None:
        self._client.close()

    def models(self) -> list[str]:
        """Empty if the server keeps no list."""
        quick = self._client.with_options(max_retries=1, timeout=LIST_SECONDS)
        with self._explained(LIST_SECONDS):
            try:
                return sorted({str(model.id) for model in quick.models.list().data})
            except (AttributeError, TypeError, ValueError):  # a web page, say
                return []
            except openai.APIStatusError as error:
                if error.status_code == 401:
                    raise
                return []

    def check(self) -> None:
        """That the address, the key and the model work. Sends nothing of the analyst's."""
        listed, model = self.models(), self._connection.model
        # llama.cpp answers to any name, and the record would then name the wrong model.
        if not model or (len(listed) == 1 and not _is_listed(model, listed)):
            raise self._no_model(listed)
        try:
            self.ask(HELLO)
        except BadReplyError as error:
            if listed and not _is_listed(model, listed):
                raise self._no_model(listed) from None
            if not isinstance(error, _CutOffError):  # which is a reply, of a kind
                raise InputError(f"The model {model} does not work: its reply {error}.") from None

    def ask(self, prompt: Prompt) -> str:
        schema = {"name": "reply", "strict": True, "schema": prompt.reply.model_json_schema()}
        wanted: dict[str, Any] = {
            "temperature": 0,
            "max_tokens": LONGEST_REPLY,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        options = {name: value for name, value in wanted.items() if name not in self._refused}
        messages: Any = prompt.messages
        with self._explained(self._seconds):
            try:
                text = _content(
                    self._client.chat.completions.create(
                        model=self._connection.model, messages=messages, **options
                    )
                )
            except openai.APIStatusError as error:
                if error.status_code not in (400, 413, 422):
                    raise
                said = self._words(error)
                refused = {n for n in options if any(word in said.lower() for word in _OPTIONS[n])}
                if prompt is HELLO:  # which is too short to be refused for anything else
                    refused = refused or set(options)
                if not refused:  # most often, it is longer than the model's context
                    raise BadReplyError(f"was a refusal: {said}") from None
            except ValueError:
                raise BadReplyError("was not that of an OpenAI-compatible server") from None
            else:
                if text:
                    return text
                # Under a schema, some of LM Studio's models say nothing.
                if prompt is not HELLO or "response_format" not in options:
                    raise BadReplyError("was empty")
                refused = {"response_format"}
        self._refused |= refused
        return self.ask(prompt)

    @contextmanager
    def _explained(self, seconds: float) -> Iterator[None]:
        """The library's errors are left behind, since a server may quote the key in them."""
        host = self._connection.host
        try:
            yield
        except _NoReplyError:
            raise InputError(
                f"{host} did not reply within {seconds:g} seconds. Check that it runs; for a slow "
                "model, raise PITH_ASSISTANT_TIMEOUT."
            ) from None
        except openai.APIConnectionError as error:
            why = "has a certificate that is not trusted" * ("CERT" in str(error.__cause__))
            raise InputError(
                f"{host} {why or 'cannot be reached'}. Check the address, and that the server runs."
            ) from None
        except openai.APIStatusError as error:
            raise self._refusal(error) from None

    def _refusal(self, error: openai.APIStatusError) -> InputError:
        host, status, said = self._connection.host, error.status_code, self._words(error)
        if status in (401, 403):
            what = "did not accept the key" if self._connection.key else "wants a key"
            return InputError(f"{host} {what} ({status}). Check the key and its rights.")
        if status == 404 and (listed := self.models()):
            return self._no_model(listed)
        if status == 404 or 300 <= status < 400:
            return InputError(
                f"{host} has no model {self._connection.model} at this address ({status}). Check "
                "the model's name, and the address, which most often ends in /v1."
            )
        if status == 429:
            return InputError(f"{host} takes no more requests for now: {said}. Try again later.")
        return InputError(f"{host} has a fault ({status}): {said}. Try again later.")

    def _no_model(self, listed: list[str]) -> InputError:
        host, model = self._connection.host, self._connection.model
        fault = f"{host} has no model {model}." if model else "No model has been chosen."
        offer = ", ".join(listed[:LISTED_MODELS]) + ", …" * (len(listed) > LISTED_MODELS)
        return InputError(one_line(fault + f" The server lists: {offer}." * bool(listed), 600))

    def _words(self, error: openai.APIStatusError) -> str:
        body = error.body
        said = str(body.get("message", body) if isinstance(body, dict) else body or "no reason")
        if key := self._connection.key:
            said = said.replace(key, "[key]")
        return one_line(said, 200).rstrip(".")


class _CutOffError(BadReplyError):
    pass


def _content(completion: Any) -> str:
    """The library checks no reply's form. LM Studio can give the JSON as a model's reasoning."""
    try:
        choice = completion.choices[0]
        text = choice.message.content or getattr(choice.message, "reasoning_content", None) or ""
        if choice.finish_reason == "length":
            raise _CutOffError(
                "was cut off, as when a model thinks for long or has a short context"
            )
        return str(text.strip())
    except (AttributeError, TypeError, LookupError) as error:
        raise ValueError from error


def _is_listed(model: str, listed: list[str]) -> bool:
    """Servers add a tag or a folder to a name."""
    return any(model.casefold() in name.casefold() for name in listed)


def _reply_seconds() -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(os.environ.get("PITH_ASSISTANT_TIMEOUT") or REPLY_SECONDS)) < 1e6:
            return seconds
    raise InputError("PITH_ASSISTANT_TIMEOUT must be a number of seconds.")
