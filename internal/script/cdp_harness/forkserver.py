"""Forks a warm process for each job, and ends it when the node lets go of it.

The node sends, on the socket that is stdin, one byte with four descriptors: a
lifeline, and the job's stdin, stdout and stderr. The lifeline is answered with
a line for the pid and a line for the exit code. It closes when the node stops
the job or dies, so no job outlives the node.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import os
import selectors
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

from . import runner


def _parents() -> dict[int, int]:
    """Map each process to its parent."""
    if sys.platform != "linux":
        table = subprocess.run(["/bin/ps", "-A", "-o", "pid=,ppid="], capture_output=True, check=False).stdout
        return {int(pid): int(parent) for pid, parent in map(bytes.split, table.splitlines())}
    parents = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            parents[int(pid)] = int(Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()[1])
    return parents


def _signal(pid: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.kill(pid, number)


def _kill_tree(root: int) -> None:
    """End a job with its descendants, also those that left its process group."""
    _signal(-root, signal.SIGSTOP)
    parents = _parents()
    tree = [root]
    for pid in tree:
        tree.extend(child for child, parent in parents.items() if parent == pid)
    for pid in tree:
        _signal(-pid, signal.SIGKILL)
        _signal(pid, signal.SIGKILL)


class Server:
    """The loop of the warm process."""

    def __init__(self) -> None:
        self.control = socket.socket(fileno=os.dup(0))
        self.exits, self.wakeup = socket.socketpair()
        self.lifelines: dict[int, socket.socket] = {}
        self.selector = selectors.PollSelector()
        self.selector.register(self.control, selectors.EVENT_READ)
        self.selector.register(self.exits, selectors.EVENT_READ)
        self.wakeup.setblocking(False)
        signal.set_wakeup_fd(self.wakeup.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def serve(self) -> bool:
        """Return True in a forked child, and False once the node and the last job have gone."""
        self.control.sendall(f"{sys.version.split()[0]}\n".encode())
        while len(self.selector.get_map()) > 1:
            for key, _ in self.selector.select():
                if key.fileobj is self.exits:
                    self.exits.recv(4096)
                elif key.fileobj is not self.control:
                    _kill_tree(key.data)
                    self.selector.unregister(key.fileobj)
                elif self.fork():
                    return True
            self.reap()
        while self.lifelines:
            self.reap(wait=True)
        return False

    def fork(self) -> bool:
        """Take the next job, and say whether this is now its process."""
        _, descriptors, _, _ = socket.recv_fds(self.control, 1, 4)
        if not descriptors:
            self.selector.unregister(self.control)
            return False
        lifeline = socket.socket(fileno=descriptors[0])
        streams = descriptors[1:]
        pid = os.fork()
        self.lifelines[pid] = lifeline
        for number, stream in enumerate(streams):
            if pid == 0:
                os.dup2(stream, number)
            os.close(stream)
        if pid == 0:
            os.setsid()
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for inherited in (self.control, self.exits, self.wakeup, *self.lifelines.values()):
                inherited.close()
            return True
        self.selector.register(lifeline, selectors.EVENT_READ, pid)
        with contextlib.suppress(OSError):
            lifeline.sendall(b"%d\n" % pid)
        return False

    def reap(self, wait: bool = False) -> None:
        """Report the jobs that have ended, and end what they left in their process group."""
        while self.lifelines:
            pid, status = os.waitpid(-1, 0 if wait else os.WNOHANG)
            if pid == 0:
                return
            _signal(-pid, signal.SIGKILL)
            with self.lifelines.pop(pid) as lifeline:
                with contextlib.suppress(KeyError):
                    self.selector.unregister(lifeline)
                with contextlib.suppress(OSError):
                    lifeline.sendall(b"%d\n" % os.waitstatus_to_exitcode(status))


def _work() -> None:
    job = runner.read_job()
    os.chdir(job["dir"])
    os.environ.update(job["env"])
    if job.get("argv"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        try:
            os.execv(job["argv"][0], job["argv"])
        except OSError as error:
            print(f"cannot run {job['argv'][0]}: {error.strerror}", file=sys.stderr)
            os._exit(127)
    modules = len(sys.modules)
    callbacks = atexit._ncallbacks()
    runner.run(job["code"])
    # Tearing the interpreter down takes longer than most scripts. One that has left
    # nothing but its own variables needs only those freed, which closes its files.
    streams_intact = (sys.stdout, sys.stderr) == (sys.__stdout__, sys.__stderr__)
    if len(sys.modules) == modules and atexit._ncallbacks() == callbacks and threading.active_count() == 1 and streams_intact:
        variables = vars(sys.modules["__main__"])
        while variables:
            variables.popitem()
        gc.collect()
        os._exit(0)


def main() -> None:
    """Serve, and in each forked child do its job."""
    runner.install()
    server = Server()
    compile("pass", "", "exec")  # The first one sets the compiler up.
    gc.freeze()  # A collection in a child would copy every page.
    if server.serve():
        _work()
