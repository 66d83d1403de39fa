"""A pool process, from loading the user's code to its exit. The supervisor starts it."""

import gc
import logging
import os
import secrets
import signal
import socket
import time
from multiprocessing.connection import Connection

from taskflow.core.errors import StoreUnavailable, TaskflowError
from taskflow.runtime.outages import OutageLog
from taskflow.runtime.threads import start_vital
from taskflow.workers import processes
from taskflow.workers.groups import kill_families
from taskflow.workers.messages import Assignment, Failed, Finished, Registered
from taskflow.workers.pool.application import Application
from taskflow.workers.pool.dispatcher import Dispatcher
from taskflow.workers.pool.outboxes import start_sweeping
from taskflow.workers.pool.registration import register
from taskflow.workers.pool.watchdog import Watchdog
from taskflow.workers.shared_memory import SharedMemory

log = logging.getLogger("taskflow.worker")

_YOUNG_OBJECTS = 10_000


def main() -> None:
    pipe, (shared_file,) = processes.join_parent()
    assignment: Assignment = pipe.recv()
    shared = SharedMemory(shared_file, assignment.concurrency)
    os.close(shared_file)
    # The claims in hand would set off the default all the time. An app may set its own.
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        application = Application(assignment)
        worker_id = _join_when_possible(application, pipe)
    except TaskflowError as error:
        pipe.send(Failed(str(error)))
        processes.exit_now(1)

    gc.freeze()  # What is loaded by now stays, so no collection need look through it again.
    dispatcher = Dispatcher(worker_id, application, shared)
    watchdog = Watchdog(dispatcher, shared, pipe)

    def stop() -> None:
        watchdog.asked_to_stop_within = assignment.settings.grace_seconds

    processes.on_signals(stop, signal.SIGINT, signal.SIGTERM)
    pipe.send(Registered(worker_id, application.store.tenant, application.store.url))
    start_vital("watchdog", watchdog.run)
    stop_sweeping = start_sweeping(application)
    try:
        dispatcher.run()
    except BaseException:
        log.exception("The dispatcher died")
        processes.exit_now(1)
    stop_sweeping.set()
    pipe.send(Finished())
    dispatcher.slots.close()
    application.shut_down()
    if dispatcher.slots.running:  # Their retries are about to start.
        kill_families([os.getpid()], survivor=os.getpid())
    processes.exit_now(0)


def _join_when_possible(application: Application, pipe: Connection) -> str:
    outage = OutageLog(log, "reach the store")
    while True:
        # A new id each time: a try that half worked may have been evicted since.
        worker_id = f"{socket.gethostname()[:40]}-{os.getpid()}-{secrets.token_hex(4)}"
        try:
            application.store.run(register(worker_id, application))
        except StoreUnavailable as error:
            outage.failed(error)
            if pipe.poll():  # The supervisor says nothing to a pool this young, unless it is gone.
                processes.exit_now(1)
            time.sleep(0.5)
        else:
            return worker_id


if __name__ == "__main__":
    main()
