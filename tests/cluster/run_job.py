"""Runs a job on test hosts, and judges the lines that its ranks print.

The job must succeed, print no FAIL, and show each of the --expect patterns. If its command has
--null, it must instead fail by its own checks, every one of them.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hosts

# Open MPI uses UCX by itself only where it finds InfiniBand.
MPI_OVER_UCX = {
    "OMPI_MCA_pml": "ucx",
    "OMPI_MCA_opal_common_ucx_tls": "any",
    "OMPI_MCA_opal_common_ucx_devices": "any",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # These plug-ins would call on X servers and load other GPU runtimes.
    "HWLOC_COMPONENTS": "-gl,-opencl",
}


def mpi_command(options, machines, folder):
    command = [*machines[0].enter, "mpirun", "--allow-run-as-root", "--bind-to", "none"]
    names = ["localhost"]
    if len(machines) > 1:
        # This stands in for ssh, whose first argument is the host.
        agent = folder / "enter-second-host"
        agent.write_text(f'#!/bin/sh\nshift\nexec {shlex.join(machines[1].enter)} sh -c "$*"\n')
        agent.chmod(0o755)
        command += ["--prtemca", "plm_ssh_agent", agent]
        names = [machine.address for machine in machines]
    slots = ",".join(f"{name}:{options.ranks // len(names)}" for name in names)
    return [*command, "--host", slots, "-n", str(options.ranks), *options.command]


def commands_of(options, machines, folder):
    if options.mpi:
        return [mpi_command(options, machines, folder)]
    if options.ranks is None:
        return [machines[0].enter + options.command]
    return [
        [*machines[rank * len(machines) // options.ranks].enter, *options.command,
         str(rank), str(options.ranks), folder / "id"]
        for rank in range(options.ranks)
    ]


def run(commands, environment, folder):
    """Returns the statuses, and all that was printed."""
    with open(folder / "output", "a+", errors="replace") as output:
        processes = [subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL,
                                      stdout=output, stderr=output) for command in commands]
        # The others would wait for ever for a rank that has crashed.
        while None in (statuses := [process.poll() for process in processes]):
            if any(status not in (None, 0, 1) for status in statuses):
                for process in processes:
                    process.terminate()
            time.sleep(0.1)
        output.seek(0)
        return statuses, output.read()


def complaints_about(statuses, output, options):
    passes = re.findall(r"^ok: .*", output, re.MULTILINE)
    failures = re.findall(r"^FAIL.*", output, re.MULTILINE)
    if "--null" in options.command:
        complaints = [f"{line}, without kernels" for line in passes]
        return complaints + ["it did not fail by its checks"] * (not failures or set(statuses) != {1})
    complaints = failures + ["nothing was checked"] * (not passes)
    complaints += [f"a process ended with status {status}" for status in statuses if status != 0]
    complaints += [f'"{text}" is missing' for text in options.expect if not re.search(text, output)]
    return complaints


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, choices=(1, 2), default=1)
    parser.add_argument("--ranks", type=int, help="start this many processes, spread over the hosts")
    parser.add_argument("--mpi", action="store_true", help="start them with mpirun; otherwise each gets RANK RANKS FILE")
    parser.add_argument("--expect", action="append", default=[], metavar="PATTERN")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    hosts.leave_the_network()
    machines = [hosts.Host(number) for number in range(options.hosts)]
    if options.hosts == 2:
        hosts.connect(*machines)
    environment = os.environ | (MPI_OVER_UCX if options.mpi else {})
    with tempfile.TemporaryDirectory() as folder:
        statuses, output = run(commands_of(options, machines, Path(folder)),
                               environment | {"TMPDIR": folder}, Path(folder))
    complaints = complaints_about(statuses, output, options)
    print(output, *complaints, sep="\n")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
