"""Commands in processes of their own, to be killed. A fork server spares each the imports."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
from itertools import count

from support.tasks import cli

PRELOADED = [
    "support.killing",
    "uavchain.chain.embedded.backend",
    "uavchain.fl.deploy",
    "uavchain.fl.learn.learner",
    "uavchain.fl.payout",
    "uavchain.fl.runner",
]


def run(arguments, *, step=None, after_s=None, how=signal.SIGKILL, file_limit=None):
    """Run a command and return its exit code, which is negative if a signal ended it.

    The signal comes `after_s` seconds in, or just before the durable step numbered `step`: a
    rename, a deletion, or either side of sending a transaction. No file may grow past `file_limit`
    bytes.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    work = ([*map(str, arguments)], step, after_s, how, file_limit)
    process = context.Process(target=_child, args=work)
    process.start()
    process.join()
    return process.exitcode


def _child(arguments, step, after_s, how, file_limit):
    from uavchain.chain.sender import Sender

    steps = count()

    def pass_step():
        if next(steps) == step:
            os.kill(os.getpid(), how)

    def on_event(event, details):
        if event == "os.rename" or (event == "os.remove" and os.path.lexists(details[0])):
            pass_step()

    broadcast = Sender._broadcast

    def watched_broadcast(*details):
        pass_step()
        broadcast(*details)

    Sender._broadcast = watched_broadcast
    sys.addaudithook(on_event)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if after_s is not None:
        timer = threading.Timer(after_s, os.kill, (os.getpid(), how))
        timer.daemon = True
        timer.start()
    if file_limit is not None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    ran = cli(*arguments, expect=None)
    os._exit(99 if "unexpectedly" in ran.error else ran.status)
