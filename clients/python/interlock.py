"""Puts an agent's function tools behind an Interlock gate."""

import asyncio
import contextvars
import dataclasses
import inspect
import json
import math
import os
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

Json = dict[str, Any]

_abort: contextvars.ContextVar[threading.Event] = contextvars.ContextVar("interlock_abort")


class Stopped(Exception):
    """Raised by a tool, it asserts that nothing happened."""


class GateError(Exception):
    """The gate could not be asked, or told."""


def aborted() -> bool:
    """Tells a running tool whether its call has been aborted. It should then stop, and raise."""
    return _abort.get(threading.Event()).is_set()


def _plain(value: object) -> object:
    """Returns a result as JSON can hold it, so that the gate and the model see all of it."""
    if value is None or isinstance(value, str | int) or isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [_plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return _plain(value.model_dump()) if hasattr(value, "model_dump") else str(value)


class Guard:
    """One conversation's tools. Give the model `tools`, and run what it asks for with `call`.

    schemas are in OpenAI's, Anthropic's or MCP's form. patience is for how many seconds to go on asking while a call
    waits for a person, beyond the policy's `wait`.
    """

    def __init__(
        self,
        functions: Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]],
        schemas: Iterable[Mapping[str, Any]],
        *,
        url: str | None = None,
        token: str | None = None,
        run: str | None = None,
        patience: float = 0,
    ) -> None:
        self._functions = dict(functions) if isinstance(functions, Mapping) else {f.__name__: f for f in functions}
        self._url = (url or os.environ.get("INTERLOCK_URL") or "http://127.0.0.1:8750").rstrip("/")
        self._token = token or os.environ.get("INTERLOCK_TOKEN")
        self._run = "runs/" + urllib.parse.quote(run or str(uuid.uuid4()), safe="")
        self._patience = patience
        self.tools: list[Json] = self._ask("POST", f"{self._run}/tools", {"tools": list(schemas)})["tools"]

    def call(self, name: str, arguments: Mapping[str, Any] | str) -> str:
        """Makes a call, and returns the text for the model: the result, the tool's error, or the refusal."""
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments or "{}")
            except ValueError:
                pass  # the gate refuses it, on record
        deadline = time.monotonic() + self._patience
        while True:
            own, end = self._attempt(name, arguments)
            refused = "reason" in end and not end.get("shadow")
            if not refused or end.get("code") != "approval_pending" or time.monotonic() >= deadline:
                break
            time.sleep(1)
        if own is None or refused:
            return str(end["text"])
        said = own["error"] if "error" in own else own["result"]
        text = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)
        return f"{text}\n{end['text']}" if end["text"] else text

    def close(self) -> None:
        """Ends the run, so that the gate can forget its reads."""
        self._ask("DELETE", self._run)

    def _attempt(self, name: str, arguments: object) -> tuple[Json | None, Json]:
        """Runs the gate's own reads and the call itself. Returns the call's report, if it ran, and its end."""
        step = self._ask("POST", f"{self._run}/calls", {"tool": name, "arguments": arguments})
        own = None
        while task := step.get("task"):
            report = self._perform(task)
            if not task.get("recheck"):
                own = report
            try:
                step = self._ask("POST", f"tasks/{task['id']}", report)
            except GateError as cause:
                raise GateError(f"{name} {'has run' if own else 'has not run'}, and the gate could not be told") from cause
        return own, step["end"]

    def _perform(self, task: Json) -> Json:
        abort, over = threading.Event(), threading.Event()
        watch = threading.Timer(0.1, self._watch, (task["id"], abort, over))  # a quick tool needs none
        watch.daemon = True
        watch.start()
        before = _abort.set(abort)
        try:
            return {"result": _plain(self._execute(task["tool"], task["arguments"]))}
        except Stopped as error:
            return {"error": str(error), "stopped": True}
        except Exception as error:
            return {"error": f"{type(error).__name__}: {error}", "in_doubt": abort.is_set() or isinstance(error, TimeoutError)}
        finally:
            _abort.reset(before)
            over.set()
            watch.cancel()

    def _execute(self, name: str, arguments: Json) -> object:
        try:
            function = self._functions[name]
            inspect.signature(function).bind(**arguments)
        except (KeyError, TypeError) as error:
            raise Stopped(f"{name} cannot be called with these arguments: {error}") from error
        result = function(**arguments)
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    def _watch(self, task: str, abort: threading.Event, over: threading.Event) -> None:
        try:
            while not over.is_set() and not abort.is_set():
                if "end" in self._ask("GET", f"tasks/{task}?wait=30"):
                    abort.set()
        except GateError:
            pass  # it aborts nothing: the report still settles the call

    def _ask(self, method: str, path: str, body: Json | None = None) -> Json:
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        data = None if body is None else json.dumps(body).encode()
        try:
            with urllib.request.urlopen(urllib.request.Request(f"{self._url}/v1/{path}", data, headers, method=method)) as response:
                answer: Json = json.loads(response.read() or "{}")
                return answer
        except urllib.error.HTTPError as error:
            raise GateError(f"Interlock answered {error.code}: {error.read().decode(errors='replace')}") from error
        except OSError as error:
            raise GateError(f"Interlock cannot be reached at {self._url}: {error}") from error
