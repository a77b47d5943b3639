"""nightly --slurm with stand-ins for Slurm's commands, whose job goes to another cluster and never starts."""

import os
import signal
import subprocess
import time
import unittest

from support.program import PROGRAM, ProgramTest

RECORD = 'echo "${0##*/} $* |" $(env | grep -E "^(SQUEUE|SCANCEL|SBATCH|SLURM)_" | sort) >>calls\n'
STAND_INS = {
    "sbatch": "echo 'sbatch: warning: 2 things'; echo '41;far'",
    "squeue": 'case $* in *--clusters=far*) echo "CLUSTER: far"; echo "task 41_1";; '
              '*) echo "Invalid job id"; exit 1;; esac',
    "scancel": "",
}


class Clusters(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "bin").mkdir()
        for name, script in STAND_INS.items():
            (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{RECORD}{script}\n")
            (self.folder / "bin" / name).chmod(0o755)
        self.environment = {key: value for key, value in self.environment.items()
                            if not key.startswith(("SLURM", "SBATCH", "SQUEUE", "SCANCEL"))}
        self.environment["PATH"] = f"{self.folder}/bin:{os.environ['PATH']}"

    def calls(self, stop: signal.Signals, *options: str) -> dict[str, str]:
        """The last call of each command, by a run that is stopped once it has asked the queue twice."""
        log = self.folder / "calls"
        log.write_text("")
        command = [str(PROGRAM), "nightly", "silicon-64", "--slurm", "--machine", "m", *options]
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, stderr=subprocess.PIPE) as nightly:
            deadline = time.monotonic() + 60
            while log.read_text().count("squeue ") < 2 and nightly.poll() is None and time.monotonic() < deadline:
                time.sleep(0.05)
            nightly.send_signal(stop)
            self.assertIn(b"waiting for Slurm job 41 on cluster far", nightly.communicate()[1])
        return {line.split()[0]: line for line in log.read_text().splitlines()}

    def test_the_job_is_followed_on_its_cluster(self) -> None:
        self.environment.update(SLURM_CLUSTERS="near,far", SQUEUE_USERS="other", SCANCEL_INTERACTIVE="true",
                                SBATCH_ACCOUNT="ours", SBATCH_WAIT="1", SBATCH_EXPORT="NONE")
        first = self.calls(signal.SIGKILL)
        self.assertEqual(first["sbatch"].split("| ")[1], "SBATCH_ACCOUNT=ours SCANCEL_INTERACTIVE=true "
                         "SLURM_CLUSTERS=near,far SQUEUE_USERS=other")
        again = self.calls(signal.SIGTERM)
        self.assertEqual(set(again), {"squeue", "scancel"}, "the job is taken up, and not submitted again")
        for line in first["squeue"], again["squeue"], again["scancel"]:
            self.assertRegex(line, r" --clusters=far .*41 \|")
            self.assertNotRegex(line, "SQUEUE_|SCANCEL_|SLURM_CLUSTERS")

    def test_gpus_that_the_environment_asks_for_are_not_overridden(self) -> None:
        self.assertIn("--gres=gpu:1", self.calls(signal.SIGKILL, "--require-gpu", "--results", "one")["sbatch"])
        self.environment["SBATCH_GRES"] = "gpu:h100:1"
        self.assertNotIn("--gres", self.calls(signal.SIGKILL, "--require-gpu", "--results", "two")["sbatch"])


if __name__ == "__main__":
    unittest.main()
