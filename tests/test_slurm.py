"""nightly --slurm on a real Slurm of one node, which has its own folder, key, socket and ports on loopback."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import unittest
from typing import Callable

from support.program import PROGRAM, SKIPPED, SOURCE, ProgramTest

PATH = os.environ["PATH"] + ":/usr/sbin"

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=2
PartitionName=all Nodes=node Default=YES
"""


def own_address() -> str:
    """Slurm listens either everywhere or on the address of the host's name."""
    try:
        return socket.gethostbyname(socket.gethostname())
    except OSError:
        return ""


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server((own_address(), 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Slurm(ProgramTest):
    def slurm(self, *command: str) -> str:
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False).stdout.strip()

    def wait_until(self, what: str, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + 90
        while not holds():
            if time.monotonic() > deadline or any(daemon.poll() is not None for daemon in self.daemons):
                self.fail(f"{what} did not happen\n{(self.home / 'daemons.log').read_text()[-3000:]}")
            time.sleep(0.1)

    def start(self, *command: object, log: str = "daemons.log", **variables: str) -> "subprocess.Popen[bytes]":
        with open(self.home / log, "ab") as output:
            process = subprocess.Popen(list(map(str, command)), cwd=self.folder, env=self.environment | variables,
                                       stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        return process

    def drain(self) -> None:
        self.slurm("scancel", "--partition=all")
        self.wait_until("an empty queue", lambda: not self.slurm("squeue", "--noheader"))

    def setUp(self) -> None:
        super().setUp()
        home = self.home = self.folder / "slurm"
        for name in ("state", "spool"):
            (home / name).mkdir(parents=True)
        self.folder.chmod(0o755)  # munged wants its socket within everyone's reach
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "slurm.conf").write_text(CONFIGURATION.format(
            host=socket.gethostname().split(".")[0], address=own_address(), ports=free_ports(2),
            user=getpass.getuser(), home=home))
        # Run inside a job of a real cluster, the test must not reach that one.
        self.environment = {key: value for key, value in self.environment.items()
                            if not key.startswith(("SLURM", "SBATCH", "SQUEUE", "SCANCEL", "SINFO"))}
        self.environment.update(SLURM_CONF=str(home / "slurm.conf"), PATH=PATH)
        self.daemons = [self.start("munged", "--foreground", f"--socket={home}/munge.socket",
                                   f"--key-file={home}/munge.key", f"--pid-file={home}/munged.pid",
                                   f"--seed-file={home}/munged.seed")]
        self.wait_until("munge's start", (home / "munge.socket").exists)
        self.daemons += [self.start("slurmctld", "-D"), self.start("slurmd", "-D", "-N", "node")]
        self.wait_until("an idle node", lambda: self.slurm("sinfo", "--noheader", "--format=%t") == "idle")
        self.addCleanup(self.drain)

    def queue(self) -> list[str]:
        return self.slurm("squeue", "--noheader", "--array", "--format=%i").split()

    def newest_record(self) -> dict[str, str]:
        """The status of each check."""
        path = sorted((self.folder / "results/cluster").glob("*.json"))[-1]
        return {row["name"]: row["status"] for row in json.loads(path.read_text())["checks"]}

    def test_a_job_array(self) -> None:
        odd = "it's $(touch hit) %a"
        shutil.copy(SOURCE / "datasets/silicon/Si.sw", self.folder)
        for name in (odd, "plain"):
            shutil.copy(SOURCE / "datasets/silicon/silicon.in", self.folder / f"{name}.in")
        held = (PROGRAM, "nightly", f"{odd}.in", "plain.in", "--var", "n", 2, "--slurm", "--sbatch", "hold=",
                "--backend", "ref", "--threads", 1, "--gate", "forces", "--processes", 2, "--time-limit", 0.02,
                "--threshold", 10000, "--machine", "cluster")
        first, second = (f"{name}-64/forces/ref/double" for name in (odd, "plain"))

        def submit() -> "tuple[subprocess.Popen[bytes], list[str]]":
            (self.home / "nightly.log").write_text("")
            # A user's own settings, which would hide the job, keep it from being cancelled, or hold up sbatch.
            nightly = self.start(*held, log="nightly.log", SQUEUE_STATES="COMPLETED", SQUEUE_NAMES="other",
                                 SQUEUE_FORMAT2="name", SCANCEL_NAME="other", SBATCH_WAIT="1")
            self.wait_until("a submission", lambda: "waiting for Slurm" in (self.home / "nightly.log").read_text())
            return nightly, sorted(self.queue())

        # SIGTERM cancels the job.
        nightly, tasks = submit()
        nightly.terminate()
        self.assertEqual((len(tasks), nightly.wait(60), self.queue()), (2, 128 + signal.SIGTERM, []))

        # A run that was killed takes up its job, and merges the shards.
        nightly, tasks = submit()
        nightly.kill()
        nightly, again = submit()
        self.assertEqual(again, tasks)
        self.slurm("scontrol", "release", ",".join(tasks))
        self.assertEqual(nightly.wait(120), 0, (self.home / "nightly.log").read_text())
        self.assertEqual(self.newest_record(), {first: "pass", second: "pass"})
        self.assertEqual(list(self.folder.rglob("hit")), [])

        # A lost shard is missing, though it passed the night before.
        nightly, tasks = submit()
        self.slurm("scancel", tasks[1])
        self.slurm("scontrol", "release", tasks[0])
        self.assertEqual(nightly.wait(120), 1, (self.home / "nightly.log").read_text())
        self.assertEqual(self.newest_record(), {first: "pass", "shard2/missing": "fail"})


if __name__ == "__main__":
    if not all(shutil.which(program, path=PATH) for program in ("munged", "slurmctld", "slurmd", "sbatch")):
        print("Slurm or munge is not installed")
        sys.exit(SKIPPED)
    if not own_address().startswith("127."):
        print("the host's name is not a loopback address, so Slurm would listen on the network")
        sys.exit(SKIPPED)
    unittest.main()
