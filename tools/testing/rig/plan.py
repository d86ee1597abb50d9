# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Reads tools/testing/plan, and runs its lines several at a time."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import run
from judge import Results, suite_results
from machine import TOP, RigError

PLAN = TOP / "tools/testing/plan"
GUEST = "(" + "|".join(map(re.escape, run.KERNELS)) + ")"
LINE = re.compile(r"(\S+)\s+(-|(?:rxe|siw)(?:,(?:rxe|siw))*)\s+(\d+)\s+(\S.*)")


@dataclass(frozen=True)
class Job:
    """One suite on one kernel, or pair of kernels, and one transport."""

    kernels: str
    transport: str
    seconds: int
    suite: str

    def __str__(self) -> str:
        return f"{self.kernels} {self.transport} {self.suite}"

    def make_command(self) -> str:
        kernel, _, peer = self.kernels.replace("coverage", "debug").partition("+")
        return (f"make test K={kernel}" + f" PEER={peer}" * bool(peer) +
                f" TRANSPORT={self.transport}" * (kernel != "host") + f" T='{self.suite}'")


def read(only: str) -> list[Job]:
    """The jobs whose description matches a regular expression, longest first."""
    jobs = []
    for number, line in enumerate(PLAN.read_text().splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        match = LINE.fullmatch(line.strip())
        if not match:
            raise RigError(f"{PLAN}:{number}: expected kernels, transports, seconds and a suite")
        for kernels, transport in product(match[1].split(","), match[2].split(",")):
            if not re.fullmatch(rf"host|(coverage|{GUEST})(\+{GUEST})?", kernels):
                raise RigError(f"{PLAN}:{number}: no kernel named {kernels}")
            jobs.append(Job(kernels, transport, int(match[3]), " ".join(match[4].split())))
    return sorted((job for job in jobs if re.search(only, str(job))), key=lambda job: -job.seconds)


def run_on_host(command: str, build: Path, out: Path) -> tuple[str, int]:
    out.mkdir(parents=True)
    with open(out / "output.log", "wb") as log:
        status = subprocess.run(command, shell=True, cwd=TOP, env=run.host_environment(build, out),
                                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                check=False).returncode
    return (out / "output.log").read_text(errors="replace"), status


def run_job(job: Job, build: Path, out: Path, extra: Sequence[str]) -> Results:
    command = run.suite_command(job.suite, build)
    if job.kernels == "host":
        return suite_results(*run_on_host(command, build, out))
    kernel, _, peer = job.kernels.replace("coverage", "debug").partition("+")
    options = run.parser().parse_args(
        ["--build", str(build), "--out", str(out), "--kernel", kernel, "--transport", job.transport,
         "--timeout", str(600 + 5 * job.seconds), *(["--peer", peer] if peer else []), *extra])
    guests = run.Run(options, command, None)
    guests.run()
    results = suite_results(guests.output(), guests.status)
    results.failed += guests.faults
    return results


def report_failure(job: Job, results: Results, out: Path) -> None:
    log = out / "output.log"
    output = log.read_text(errors="replace") if log.exists() else ""
    for name in results.failed:
        print(f"    FAIL {name}")
        details = re.search(rf"^FAIL {re.escape(name)}\n((?: .*\n)*)", output, re.MULTILINE)
        for line in details[1].splitlines()[:20] if details else []:
            print(f"    {line}")
    print(f"    logs: {out}\n    again: {job.make_command()}")


def run_all(jobs: list[Job], build: Path, folder: Path, extra: Sequence[str] = (),
            await_files: Callable[[Job], object] = lambda job: None) -> Results:
    """Prints a line for each job as it ends. Its logs go to a folder of its own in `folder`."""
    def timed(job: Job, out: Path) -> tuple[Job, Path, Results, float]:
        started = time.monotonic()
        try:
            await_files(job)
            started = time.monotonic()
            results = run_job(job, build, out, extra)
        except RigError as error:
            results = Results(failed=[f"({error})"])
        return job, out, results, time.monotonic() - started

    total = Results()
    shutil.rmtree(folder, ignore_errors=True)
    # Suites spend much of their time waiting, so one more than the cores keeps those busy.
    pool = ThreadPoolExecutor(int(os.environ.get("JOBS") or len(os.sched_getaffinity(0)) + 1))
    names = (f"{n:02}-" + re.sub(r"[^\w.+]+", "-", str(job))[:60] for n, job in enumerate(jobs))
    try:
        for future in as_completed([pool.submit(timed, job, folder / name)
                                    for job, name in zip(jobs, names)]):
            job, out, results, seconds = future.result()
            print(f"{'FAIL' if results.failed else 'ok':4} {job}: {results}, {seconds:.0f} s")
            if results.failed:
                report_failure(job, results, out)
            total.add(results, f"{job.kernels} {job.transport} ")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return total
