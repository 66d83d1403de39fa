"""A decorated function, and submitting it."""

import functools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, Unpack

from taskflow.core import jsonio
from taskflow.core.errors import InvalidInput
from taskflow.core.names import new_id, new_ids
from taskflow.core.tasks import references
from taskflow.core.tasks.catalog import Match
from taskflow.core.tasks.options import Options
from taskflow.core.tasks.shapes import Path
from taskflow.core.tasks.submission import (
    NewTask,
    payload_fields,
    reference_fields,
    refuse_misfits,
    task_fields,
)
from taskflow.core.tasks.templates import has_templates
from taskflow.sdk import transactional
from taskflow.sdk.definition import Definition
from taskflow.sdk.handler import direct
from taskflow.sdk.handles import TaskHandle, check_id, find
from taskflow.sdk.options import SubmitOptions, as_fields
from taskflow.sdk.sending import send
from taskflow.sdk.unsent import Unsent
from taskflow.store.calls import Op

if TYPE_CHECKING:
    from taskflow.sdk.app import Taskflow

P = ParamSpec("P")
R = TypeVar("R", covariant=True)
V = TypeVar("V", covariant=True)


class Submitter(Generic[P, V]):
    """A task with options for its submissions. It never changes, so keep and reuse it freely."""

    def __init__(self, app: "Taskflow", definition: Definition, chosen: Mapping[str, Any]) -> None:
        self.app = app
        self.definition = definition
        self.chosen = chosen
        options = dict(chosen)
        self._idempotency_key = options.pop("idempotency_key", None)
        self._session = options.pop("session", None)
        self._options = Options.parse(options)
        self._upstream = {parent: parent for parent in self._options.depends_on}
        self._has_chosen_id = bool(self._options.task_id)

    @property
    def name(self) -> str:
        return self.definition.name

    def options(self, **options: Unpack[SubmitOptions]) -> "Submitter[P, V]":
        """The same task, to be submitted with these options."""
        chosen = {**self.chosen, **as_fields(options, SubmitOptions.__optional_keys__)}
        return Submitter(self.app, self.definition, chosen)

    def submit(self, /, *args: P.args, **kwargs: P.kwargs) -> TaskHandle[V]:
        """Store the task for a worker to run. Raises `InvalidInput` or `StoreUnavailable`."""
        return self._submit([self.new_task(args, kwargs)])[0]

    async def asubmit(self, /, *args: P.args, **kwargs: P.kwargs) -> TaskHandle[V]:
        return (await self._asubmit([self.new_task(args, kwargs)]))[0]

    def submit_many(self, payloads: Iterable[Mapping[str, Any]]) -> list[TaskHandle[V]]:
        """One task for each mapping of arguments, in order: all of them are stored, or none."""
        return self._submit(self.new_tasks(payloads))

    async def asubmit_many(self, payloads: Iterable[Mapping[str, Any]]) -> list[TaskHandle[V]]:
        return await self._asubmit(self.new_tasks(payloads))

    def new_task(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> NewTask:
        """A checked task for one call, not yet stored."""
        if args:
            kwargs = self.definition.signature.name_arguments(args, kwargs)
        return self._new_task(kwargs, self._options.task_id or new_id("task"))

    def new_dependant(self, arguments: Any, labels: Mapping[Path, str]) -> NewTask:
        """A checked task that takes results as arguments: `labels` has each one's, by its place."""
        entry = self.definition.entry
        known = self.definition.signature.encode_around(arguments, labels, entry.redact)
        values, marker = references.insert(known.values, labels)
        fields = reference_fields(entry, self._options, marker, labels) | dict(self._fields)
        fields |= payload_fields(entry, self._options, values, known.secrets)
        return NewTask(new_id("task"), jsonio.encode(values, "payload"), fields, self._upstream)

    def _new_task(self, arguments: Mapping[str, Any], task_id: str) -> NewTask:
        payload, fields = self.definition.payload(arguments), self._fields
        if payload.secrets or self._has_templates:
            entry = self.definition.entry
            fields = {
                **fields,
                **payload_fields(entry, self._options, payload.values, payload.secrets),
            }
        return NewTask(task_id, payload.data, fields, self._upstream, self._has_chosen_id)

    def new_tasks(self, payloads: Iterable[Mapping[str, Any]]) -> list[NewTask]:
        """Checked tasks for what `submit_many` takes, not yet stored."""
        for option in ("task_id", "unique_key"):
            if option in self.chosen:
                raise InvalidInput("stands for one task, so submit_many cannot take it", option)
        tasks: list[NewTask] = []
        for arguments, task_id in zip(payloads, new_ids("task"), strict=False):
            try:
                tasks.append(self._new_task(arguments, task_id))
            except InvalidInput as error:
                raise error.within(len(tasks)) from None
        return tasks

    def _submit(self, tasks: list[NewTask]) -> list[TaskHandle[V]]:
        return transactional.run(self.app, self._session, functools.partial(self._send, tasks))

    async def _asubmit(self, tasks: list[NewTask]) -> list[TaskHandle[V]]:
        send = functools.partial(self._send, tasks)
        return await transactional.arun(self.app, self._session, send)

    def _send(self, tasks: list[NewTask], unsent: Unsent | None) -> Op[list[TaskHandle[V]]]:
        connection = self.app.connection
        accepted = yield from send(
            connection, tasks, self.name, self._options, self._idempotency_key, unsent
        )
        if unsent:
            return [unsent.handle(task.id, self.definition) for task in tasks]
        return [
            TaskHandle(connection, task_id, self.definition, created)
            for task_id, created in accepted
        ]

    @functools.cached_property
    def _has_templates(self) -> bool:
        return has_templates(self.definition.entry)

    @functools.cached_property
    def _fields(self) -> Mapping[str, str]:
        refuse_misfits(self.definition.entry, self._options)
        return task_fields(Match(self.definition.entry), self._options)


class TaskFunction(Submitter[P, V], Generic[P, R, V]):
    """Calling it runs the plain function here, and gives `R`. Its handles give `V`.

    The two differ for an async function, where `R` is the coroutine.
    """

    __qualname__: str

    def __init__(self, app: "Taskflow", definition: Definition) -> None:
        functools.update_wrapper(self, definition.function, updated=())
        super().__init__(app, definition, {})

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        call = functools.partial(self.definition.function, *args, **kwargs)
        result: R = direct.call(self.name, call)
        return result

    def handle(self, task_id: str) -> TaskHandle[V]:
        """The handle of an earlier submission, whose result is rebuilt as this task's."""
        return TaskHandle(self.app.connection, check_id(task_id, "task_id"), self.definition)

    def find(self, *, unique_key: str) -> TaskHandle[V] | None:
        """The task that holds this key now, if one does. A debounced task holds its `key`."""
        connection = self.app.connection
        return connection.run(find(connection, self.name, unique_key, self.definition))

    async def afind(self, *, unique_key: str) -> TaskHandle[V] | None:
        connection = self.app.connection
        return await connection.arun(find(connection, self.name, unique_key, self.definition))

    def __reduce__(self) -> str:
        """Pickles by name, as the plain function would."""
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<task {self.name}>"
