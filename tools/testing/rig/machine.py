# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""One QEMU machine: its boot image, its saved state and its serial lines."""

import fcntl
import hashlib
import json
import lzma
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import sleep
from typing import Any

RIG = Path(__file__).resolve().parent
TOP = RIG.parents[2]
QEMU = "qemu-system-x86_64"
BOOT_SECONDS = 600

# In this order: rxe and siw ask the crypto API for their checksums when they load.
LOADED = ["virtio_pci", "9pnet_virtio", "9p", "crc32_generic", "crc32c_generic", "libcrc32c",
          "dummy", "rdma_ucm", "rdma_rxe", "siw"]
AVAILABLE = ["virtio_net", "veth", "8021q", "sch_netem", "overlay", "macvlan", "bonding"]

ETC = {
    "passwd": "root:x:0:0::/root:/bin/bash\nnobody:x:65534:65534::/tmp:/bin/bash\n",
    "group": "root:x:0:\nnogroup:x:65534:\n",
    "hosts": "127.0.0.1 localhost\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    "modprobe.d/dummy.conf": "options dummy numdummies=0\n",
    "modprobe.d/daplt.conf": "options daplt allow_siw=1\n",
    "libibverbs.d/rxe.driver": "driver rxe\n",
    "libibverbs.d/siw.driver": "driver siw\n",
}
ALTERNATIVES = {"awk": "/usr/bin/mawk", "which": "/usr/bin/which.debianutils"}


class RigError(Exception):
    """The rig could not do its job. The text is for the user."""


@dataclass(frozen=True)
class Model:
    """All that a saved machine depends on."""

    kernel: Path
    cpus: int
    memory: int
    append: tuple[str, ...]
    qemu: tuple[str, ...]


def tool(name: str) -> str:
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    if not found:
        raise RigError(f"{name} is not installed; {RIG}/packages installs what the rig needs")
    return found


@contextmanager
def making(path: Path) -> Iterator[Path | None]:
    """Yields the name to write a cached file under, or None if it exists."""
    path.parent.mkdir(exist_ok=True)
    with open(f"{path}.lock", "w", encoding="utf-8") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if path.exists():
            yield None
        else:
            draft = Path(f"{path}.new")
            yield draft
            draft.rename(path)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def module_files(modules: Path) -> dict[str, list[str]]:
    """The files of each module that guests use, its dependencies included."""
    files = {}
    for line in (modules / "modules.dep").read_text().splitlines():
        paths = line.replace(":", "").split()
        name = Path(paths[0]).name.split(".")[0].replace("-", "_")
        if name in LOADED + AVAILABLE:
            files[name] = paths
    return files


def fill_root(root: Path, modules: Path, files: dict[str, list[str]]) -> None:
    copies = root / "lib/modules" / modules.name
    for path in {path for paths in files.values() for path in paths}:
        data = (modules / path).read_bytes()
        copy = copies / "kernel" / Path(path).name.removesuffix(".xz")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(lzma.decompress(data) if path.endswith(".xz") else data)
    for name in "modules.builtin", "modules.builtin.modinfo", "modules.order":
        shutil.copy(modules / name, copies)
    subprocess.run([tool("depmod"), "-b", root, modules.name], check=True)
    for name, text in {**ETC, "modules": "".join(f"{m}\n" for m in LOADED if m in files)}.items():
        (root / "etc" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "etc" / name).write_text(text)
    (root / "etc/alternatives").mkdir()
    for name, target in ALTERNATIVES.items():
        (root / "etc/alternatives" / name).symlink_to(target)
    shutil.copy(tool("busybox"), root)
    shutil.copy(RIG / "init", root)


def boot_image(kernel: Path) -> Path:
    """A folder holding the initramfs as a tree, root/, and as a file, root.cpio."""
    modules = next((kernel / "lib/modules").iterdir())
    files = module_files(modules)
    image = kernel / "guest" / digest((RIG / "init").read_text(), files, LOADED, ETC, ALTERNATIVES)
    with making(image) as draft:
        if draft:
            shutil.rmtree(draft, ignore_errors=True)
            fill_root(draft / "root", modules, files)
            subprocess.run("chmod -R a+rX . && find . | busybox cpio -o -H newc -R 0:0 "
                           ">../root.cpio 2>/dev/null", shell=True, cwd=draft / "root", check=True)
    return image


def kvm_works(kernel: Path) -> bool:
    """Nested KVM can be present and hang, so see whether it starts a kernel."""
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    answer = kernel.parent / f"kvm-{boot}"
    with making(answer) as draft:
        if draft:
            probe = subprocess.run(
                ["timeout", "-s", "KILL", "5", tool(QEMU), "-accel", "kvm", "-cpu", "host",
                 "-machine", "q35", "-m", "1024", "-nodefaults", "-display", "none", "-no-reboot",
                 "-serial", "stdio", "-kernel", kernel / "vmlinuz",
                 "-append", "console=ttyS0 panic=-1"],
                stdin=subprocess.DEVNULL, capture_output=True, check=False)
            draft.write_text("yes" if b"Unable to mount root" in probe.stdout else "no")
    return answer.read_text() == "yes"


class Machine:
    """A running QEMU. Its lines are sockets: console, output and control."""

    def __init__(self, model: Model, out: Path, extra: Sequence[str] = (),
                 wires: Sequence[socket.socket] = ()) -> None:
        self.out = out
        command = [
            tool("setpriv"), "--pdeathsig", "KILL", tool(QEMU),
            "-machine", "q35,sata=off,smbus=off", "-nodefaults", "-display", "none", "-no-reboot",
            "-smp", str(model.cpus), "-m", str(model.memory),
            "-kernel", str(model.kernel / "vmlinuz"),
            "-initrd", str(boot_image(model.kernel) / "root.cpio"),
            "-append", " ".join(model.append), *model.qemu, *extra]
        for tag, path in ("usr", Path("/usr")), ("top", TOP), ("out", out):
            command += ["-virtfs", f"local,mount_tag={tag},path={str(path).replace(',', ',,')},"
                        "security_model=none,multidevs=remap" + ",readonly=on" * (tag != "out")]
        # Behind a hub, a wire can be cut without the guest seeing its carrier drop.
        for n in range(2):
            command += ["-netdev", f"hubport,id=eth{n},hubid={n}",
                        "-device", f"virtio-net-pci,netdev=eth{n},romfile="]
        for n, wire in enumerate(wires):
            command += ["-netdev", f"dgram,id=wire{n},local.type=fd,local.str={wire.fileno()}",
                        "-netdev", f"hubport,id=plug{n},hubid={n},netdev=wire{n}"]
        ours, theirs = zip(*(socket.socketpair() for _ in range(4)))
        for n, end in enumerate(theirs):
            command += ["-chardev", f"socket,id=line{n},fd={end.fileno()}"]
            command += ["-serial", f"chardev:line{n}"] if n < 3 else ["-mon", "line3,mode=control"]
        self.console, self.output, self.control, monitor = ours
        with open(out / "qemu.log", "w", encoding="utf-8") as log:
            print(shlex.join(command), file=log, flush=True)
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                pass_fds=[end.fileno() for end in (*theirs, *wires)])
        for end in theirs:
            end.close()
        monitor.settimeout(BOOT_SECONDS)
        self.monitor = monitor.makefile("rw")
        self.ask("qmp_capabilities")

    def ask(self, command: str, **arguments: object) -> Any:
        """Runs a QMP command."""
        try:
            print(json.dumps({"execute": command, "arguments": arguments}), file=self.monitor,
                  flush=True)
            for line in self.monitor:
                reply = json.loads(line)
                if "error" in reply:
                    raise RigError(f"QEMU refused {command}: {reply['error']['desc']}")
                if "return" in reply:
                    return reply["return"]
        except OSError:
            pass
        raise RigError(f"QEMU stopped; see {self.out}/qemu.log")

    def tell(self, *lines: object) -> None:
        self.control.sendall("".join(f"{line}\n" for line in lines).encode())

    def await_boot(self) -> None:
        """Waits for init, keeping what the kernel says meanwhile."""
        self.control.settimeout(BOOT_SECONDS)
        with open(self.out / "console.log", "wb") as log, \
                subprocess.Popen(["cat"], stdin=self.console.fileno(), stdout=log) as copier:
            try:
                word = self.control.recv(len("booted\n"), socket.MSG_WAITALL)
                while word and not word.endswith(b"\n"):
                    word += self.control.recv(1) or b"\n"
            except OSError:
                word = b""
            finally:
                copier.terminate()
        if word != b"booted\n":
            raise RigError(f"the guest did not boot; see {self.out}/console.log")

    def await_migration(self) -> None:
        while (status := self.ask("query-migrate").get("status")) != "completed":
            if status == "failed":
                raise RigError(f"saving or restoring the guest failed; see {self.out}/qemu.log")
            sleep(0.02)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


def saved_state(model: Model, out: Path) -> Path:
    """A machine that has just booted. Restoring one is many times faster than emulating a boot."""
    emulator = os.stat(tool(QEMU))
    state = boot_image(model.kernel) / digest(model, emulator.st_size, emulator.st_mtime,
                                              Path(__file__).read_text(encoding="utf-8"))
    with making(state) as draft:
        if draft:
            machine = Machine(model, out)
            try:
                machine.await_boot()
                machine.ask("stop")
                machine.ask("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
                with tempfile.TemporaryDirectory() as folder, \
                        socket.socket(socket.AF_UNIX) as listener, open(draft, "wb") as file:
                    listener.bind(f"{folder}/state")
                    listener.listen()
                    machine.ask("migrate", uri=f"unix:{folder}/state")
                    shutil.copyfileobj(listener.accept()[0].makefile("rb"), file)
                machine.await_migration()
                shutil.copy(out / "console.log", f"{state}.log")
            finally:
                machine.stop()
    return state


def start(model: Model, out: Path, wires: Sequence[socket.socket], restore: bool,
          extra: Sequence[str]) -> Machine:
    """A machine whose init is waiting for its job."""
    if not restore:
        machine = Machine(model, out, extra, wires)
        machine.await_boot()
        return machine
    state = saved_state(model, out)
    shutil.copy(f"{state}.log", out / "console.log")
    machine = Machine(model, out, [*extra, "-incoming", f"exec:cat {shlex.quote(str(state))}"],
                      wires)
    machine.await_migration()
    machine.ask("cont")
    return machine
