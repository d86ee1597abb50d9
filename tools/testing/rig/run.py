# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""One command's run in one guest or two: the host's half of what "job" does."""

import argparse
import os
import select
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import termios
import time
import tty
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO

import machine
from judge import kernel_faults
from machine import RIG, TOP, Machine, Model, RigError

KERNELS = ["6.1", "6.12", "6.12-deb13", "7.x", "debug"]
DEBUG_SLOWDOWN = 10
HOUSEKEEPING_SECONDS = 600
ALWAYS = ("console=ttyS0", "loglevel=5", "panic=-1", "oops=panic", "no_timer_check",
          "tsc=reliable", "cryptomgr.notests", "sysrq_always_enabled", "softlockup_panic=1")
TESTING = ("mitigations=off", "norandmaps")


def parser(description: str | None = None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    add = result.add_argument
    add("--kernel", choices=[*KERNELS, "host"], default="6.12", help="host: use no guest")
    add("--transport", choices=["rxe", "siw"], default="rxe")
    add("--peer", choices=KERNELS, help="start a second guest with this kernel")
    add("--test", action="store_true", help="the command is [NAME=VALUE...] SUITE [CASE...]")
    add("--shell", action="store_true", help="give an interactive shell")
    add("--timeout", type=int, default=900, help="seconds for the command (default 900)")
    add("--build", type=Path, default=TOP / "build", help="where make put its output")
    add("--out", type=Path, help="the folder for logs and $OUT (default: a new one in build/out)")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="set in both guests")
    add("--cpus", type=int, default=2)
    add("--memory", type=int, default=2048, metavar="MIB")
    add("--plain", action="store_true", help="boot without slub_debug and with mitigations")
    add("--icount", action="store_true", help="one CPU, on which a nanosecond is an instruction")
    add("--no-leak-scan", action="store_true", help="switch kmemleak off, to save time")
    add("--coverage", choices=["gcov", "kcov"], help="load the module built with DAPLT_COVERAGE")
    add("--append", action="append", default=[], metavar="PARAMETER", help="for the kernel")
    add("--qemu", type=shlex.split, default=[], metavar="ARGUMENTS", help="for QEMU")
    add("--plugin", metavar="FILE[,ARGUMENTS]", help="a QEMU plugin")
    add("command", nargs=argparse.REMAINDER, help="shell text")
    return result


def suite_command(text: str, build: Path) -> str:
    """Turns [NAME=VALUE...] SUITE [CASE...] into shell text."""
    words = shlex.split(text)
    if "LIBDAT=ofa" in words:
        if not (build / "ofa-registry/libdat2.so.2").exists():
            raise RigError("LIBDAT=ofa needs Debian 12's libdapl2")
        words.insert(0, f"LD_LIBRARY_PATH={build.resolve()}/ofa-registry:{build.resolve()}/lib")
    at = next((n for n, word in enumerate(words) if "=" not in word), 0)
    folders = [TOP / "tools/testing/suites", build.resolve() / "tests"]
    for folder in folders:
        if (folder / words[at]).is_file():
            words[at] = str(folder / words[at])
            return shlex.join(["env", *words])
    raise RigError(f"no suite named {words[at]} in {folders[0]} or {folders[1]}")


def host_environment(build: Path, out: Path) -> dict[str, str]:
    """For a suite that needs no guest."""
    return os.environ | {
        "TOP": str(TOP), "BUILD": str(build), "OUT": str(out), "KERNEL": "host",
        "PATH": f"{build}/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": f"{build}/lib"}


class Guest:
    """A machine with a job. Side 1 runs the command; side 2 serves "peer"."""

    def __init__(self, options: argparse.Namespace, side: int, out: Path) -> None:
        self.options, self.side, self.out = options, side, out
        self.name: str = options.kernel if side == 1 else options.peer
        self.build: Path = options.build.resolve()
        self.kernel = (self.build / "kernel" / self.name).resolve()
        self.heard: list[str] = []
        self.partial = b""
        self.machine: Machine
        if not self.kernel.exists():
            raise RigError(f"run make prepare K={self.name} first")
        out.mkdir(parents=True, exist_ok=True)
        out.chmod(0o777)

    def environment(self) -> dict[str, str]:
        options, side, other = self.options, self.side, 3 - self.side
        netdev = "eth0" if options.peer else "dummy0"
        slow = "debug" in (options.kernel, options.peer)
        result = {
            "PATH": f"{self.build}/bin:{self.build}/rig:{RIG}/bin:/usr/sbin:/usr/bin",
            "LD_LIBRARY_PATH": f"{self.build}/lib", "HOME": "/root", "TERM": "vt100",
            "BUILD": str(self.build), "KERNEL": self.name, "TRANSPORT": options.transport,
            "IA": f"daplt-{netdev}", "OFA_IA": f"ofa-{netdev}", "NETDEV": netdev,
            "RDMA_DEV": f"{options.transport}0", "SLOWDOWN": str(DEBUG_SLOWDOWN if slow else 1),
            "ADDRESS": f"192.0.2.{side}", "ADDRESS6": f"2001:db8::{side}"}
        if options.peer:
            result |= {
                "PEER_KERNEL": options.peer if side == 1 else options.kernel,
                "PEER_ADDRESS": f"192.0.2.{other}", "PEER_ADDRESS6": f"2001:db8::{other}",
                "RIG_ADDRESS": f"198.51.100.{side}", "RIG_PEER_ADDRESS": f"198.51.100.{other}"}
        if options.coverage == "gcov":
            # Counters keep their path below obj/, because file names repeat across folders.
            result |= {"GCOV_PREFIX": "/tmp/gcov-provider",
                       "GCOV_PREFIX_STRIP": str(len((self.build / "obj").parts) - 1)}
        return result | dict(setting.partition("=")[::2] for setting in options.env)

    def write_job(self, command: str) -> None:
        job = self.out / ".job"
        shutil.rmtree(job, ignore_errors=True)
        source = next((machine.boot_image(self.kernel) / "root/lib/modules").iterdir())
        modules = job / "lib/modules" / source.name
        (modules / "extra").mkdir(parents=True)
        variant = f"-{self.options.coverage}" if self.options.coverage else ""
        for module in (self.build / "module" / (self.name + variant)).glob("*.ko"):
            subprocess.run(["strip", "-g", "-o", modules / "extra" / module.name, module],
                           check=True)
        borrowed = ["kernel", "modules.builtin", "modules.builtin.modinfo", "modules.order"]
        for name in borrowed:
            (modules / name).symlink_to(source / name)
        subprocess.run([machine.tool("depmod"), "-b", job, source.name], check=True)
        for name in borrowed:
            (modules / name).unlink()
        settings = {"side": str(self.side), "command": command,
                    "leak_scan": "" if self.options.no_leak_scan else "yes",
                    "coverage": self.options.coverage or ""}
        settings |= {f"export {name}": value for name, value in self.environment().items()}
        (job / "settings").write_text(
            "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items()))

    def start(self, wires: list[socket.socket]) -> None:
        options = self.options
        append = [*ALWAYS, *options.append]
        if self.name == "debug":
            append.append("dummy.numdummies=0")
        if not options.plain:
            append += (*TESTING, "kunit.enable=1" if self.name == "debug" else "slub_debug=FZP")
        kvm = not options.icount and machine.kvm_works(self.kernel)
        # Without RDRAND the kernel's generator is slow, and gets ready minutes into a run. It
        # patches hot code then, and QEMU can leave the other CPU with that patch's fatal int3.
        qemu = (["-accel", "kvm", "-cpu", "host"] if kvm else
                ["-accel", "tcg", "-cpu", "qemu64,rdrand=on"])
        if options.icount:
            qemu += ["-icount", "shift=0,sleep=off"]
        model = Model(self.kernel, 1 if options.icount else options.cpus, options.memory,
                      tuple(append), (*qemu, *options.qemu))
        self.machine = machine.start(model, self.out, wires,
                                     restore=not (kvm or options.qemu),
                                     extra=["-plugin", options.plugin] if options.plugin else [])
        self.machine.tell(int(time.time()), TOP, self.out)


class Run:
    """After run(): the command's status, or None, and every fault seen outside its output."""

    def __init__(self, options: argparse.Namespace, command: str, echo: BinaryIO | None) -> None:
        self.options, self.command, self.echo = options, command, echo
        self.status: int | None = None
        self.faults: list[str] = []
        self.paused = self.cut = False
        self.readers: dict[int, Callable[[bytes], object]] = {}
        if options.out:
            self.out: Path = options.out.resolve()
        else:
            folder = options.build.resolve() / "out"
            folder.mkdir(parents=True, exist_ok=True)
            self.out = Path(tempfile.mkdtemp(prefix=time.strftime("%H%M%S-"), dir=folder))
            (self.out / "last").symlink_to(self.out.name)
            (self.out / "last").rename(folder / "last")
        self.guests = [Guest(options, 1, self.out)]
        if options.peer:
            self.guests.append(Guest(options, 2, self.out / "peer"))

    def output(self) -> str:
        return (self.out / "output.log").read_text(errors="replace")

    def steer(self, request: str) -> None:
        """Serves peerctl. A paused guest's link is cut too, or QEMU would hoard its packets."""
        first, second = (guest.machine for guest in self.guests)
        if request in ("pause", "resume"):
            self.paused = request == "pause"
        elif request in ("cut", "restore"):
            self.cut = request == "cut"
        else:
            for end in first, second:
                end.ask("set_link", name="eth0", up=request == "plug")
        first.ask("set_link", name="wire0", up=not (self.paused or self.cut))
        second.ask("stop" if self.paused else "cont")

    def hear(self, guest: Guest, data: bytes) -> None:
        *lines, guest.partial = (guest.partial + data).split(b"\n")
        for line in lines:
            word, _, rest = line.decode(errors="replace").partition(" ")
            guest.heard.append(word)
            if word == "status":
                self.status = int(rest)
            elif word == "fault":
                self.faults.append(f"({guest.name}: {rest})")
            elif word == "abort":
                raise RigError(f"{guest.name}: {rest}")
            elif word in ("pause", "resume", "cut", "restore", "unplug", "plug"):
                self.steer(word)
                guest.machine.tell("done")

    def record(self, log: BinaryIO, echo: BinaryIO | None, data: bytes) -> None:
        for file in filter(None, (log, echo)):
            file.write(data)
            file.flush()

    def pump(self, seconds: float) -> bool:
        """Handles what arrives within the time. Returns whether anything did."""
        ready = select.select(list(self.readers), [], [], max(seconds, 0))[0]
        for descriptor in ready:
            try:
                data = os.read(descriptor, 65536)
            except ConnectionError:
                data = b""
            if data:
                self.readers[descriptor](data)
            else:
                del self.readers[descriptor]
        return bool(ready)

    def await_word(self, word: str, guests: list[Guest], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not all(word in guest.heard for guest in guests):
            for guest in self.guests:
                if guest.machine.control.fileno() not in self.readers:
                    raise RigError(f"the {guest.name} guest stopped")
            if time.monotonic() > deadline:
                self.dump_tasks()
                raise RigError(f"hang: no '{word}' from the guest in {seconds} s")
            self.pump(min(deadline - time.monotonic(), 60))

    def dump_tasks(self) -> None:
        """SysRq: puts the stacks of running and blocked tasks in console.log."""
        for key in b"l", b"w":
            for guest in self.guests:
                guest.machine.ask("chardev-send-break", id="line0")
                time.sleep(0.5)
                guest.machine.console.sendall(key)
            deadline = time.monotonic() + 10
            while self.pump(2) and time.monotonic() < deadline:
                pass

    def connect(self, stack: ExitStack) -> None:
        links = [socket.socketpair(type=socket.SOCK_DGRAM) for _ in range(2) if self.options.peer]
        for n, guest in enumerate(self.guests):
            output = stack.enter_context(open(guest.out / "output.log", "wb"))
            guest.write_job(self.command)
            guest.start([stack.enter_context(link[n]) for link in links])
            stack.callback(guest.machine.stop)
            console = stack.enter_context(open(guest.out / "console.log", "ab"))
            self.readers |= {
                guest.machine.console.fileno(): partial(self.record, console, None),
                guest.machine.output.fileno(): partial(self.record, output, self.echo),
                guest.machine.control.fileno(): partial(self.hear, guest)}

    def attach_keyboard(self, stack: ExitStack) -> None:
        keyboard = sys.stdin.fileno()
        if os.isatty(keyboard):
            stack.callback(termios.tcsetattr, keyboard, termios.TCSADRAIN,
                           termios.tcgetattr(keyboard))
            tty.setraw(keyboard)
        self.readers[keyboard] = self.guests[0].machine.output.sendall

    def converse(self, stack: ExitStack) -> None:
        self.await_word("ready", self.guests, HOUSEKEEPING_SECONDS)
        for guest in self.guests:
            guest.machine.tell("go")
        if self.options.shell:
            self.attach_keyboard(stack)
        self.await_word("status", self.guests[:1],
                        float("inf") if self.options.shell else self.options.timeout)
        if self.options.peer:
            self.cut = False
            self.steer("resume")
        for guest in self.guests:
            guest.machine.tell("finish")
        self.await_word("finished", self.guests, HOUSEKEEPING_SECONDS)

    def run(self) -> None:
        with ExitStack() as stack:
            self.connect(stack)
            try:
                self.converse(stack)
            except RigError as error:
                self.faults.append(f"({error})")
            for guest in self.guests:
                guest.machine.stop()
                self.readers.pop(guest.machine.control.fileno(), None)
            while self.pump(0):
                pass
        for guest in self.guests:
            log = (guest.out / "console.log").read_text(errors="replace")
            lines = kernel_faults(log)
            if len(lines) > 3:
                lines[3:] = [f"and {len(lines) - 3} more in console.log"]
            self.faults += [f"({guest.name} kernel: {line})" for line in lines]
            shutil.rmtree(guest.out / ".job")
