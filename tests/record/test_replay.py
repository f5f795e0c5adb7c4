"""aquila-replay: its verdicts, and how it finds a culprit."""

import os
import pty
import re
import shutil
import subprocess
import unittest

from harness import HIP_MAJOR, SIM, run
from recordings import (
    MENDED, PROGRAMS, RELEASED, RELOCATE, REPLAY, WRONG, TestCase, info, listing, needs_addresses, needs_stock, replay,
)

SAMPLE = RELEASED / "1-sample.rec"


class Released(TestCase):
    """These files are never written again: every release must replay what earlier ones recorded."""

    def test_format_1_replays(self):
        self.expect_match(replay(SAMPLE, machine=["--seed=1"]))
        self.expect(replay(SAMPLE, machine=["--null"]), 1, "launch 1 diverges")
        self.assertEqual(len(listing(SAMPLE)), info(SAMPLE)["calls"])
        self.assertEqual((info(SAMPLE)["format"], info(SAMPLE)["launches"]), (1, 13))

    @needs_addresses
    def test_format_1_maps_virtual_memory(self):
        self.expect_match(replay(RELEASED / "1-mapped.rec"))

    def test_format_1_copies_arrays_that_have_moved(self):
        self.expect_match(replay("--relocate", RELEASED / "1-arrays.rec"))

    @needs_stock
    def test_stock_replays_them(self):
        for file in RELEASED.iterdir():
            self.expect_match(replay(file, machine=["--stock"]))


class Arrays(TestCase):
    def test_copies_of_arrays_replay_anywhere_and_can_be_extracted(self):
        file = self.record("arrays")
        self.assertEqual(info(file)["not_recorded"], [])
        self.expect_match(replay(file, machine=["--seed=1"]))
        self.expect_match(replay("--relocate", file))
        self.expect(replay(file, machine=["--null"]), 1, r"\(hipMemcpy2DFromArrayAsync\) differs")
        alone = self.folder / "alone.rec"
        self.expect(replay("--launch=2", "--extract", alone, file), 0, "extracted .* aquila_copy_array")
        self.expect(replay("--relocate", alone), 0, "2 of 2 results match")

    @unittest.skipIf(os.environ["SANITIZED"], "the checker cannot run under a sanitizer")
    def test_the_trace_has_their_copies_and_the_checker_their_leaks(self):
        trace = self.folder / "trace.json"
        result = run(*SIM, "--check=leaks", PROGRAMS, "arrays", WRONG, AQUILA_TRACE=str(trace),
                     LLVM_SYMBOLIZER_PATH="/nonexistent")
        self.assertEqual(re.findall(r"leak: .* in (\d+) block.*\n +allocated by (\w+)", result.stderr),
                         [("1", "hipMallocArray")], result.stderr)
        self.assertEqual(re.findall(r'"name":"copy (to the \w+|within)', trace.read_text()),
                         ["to the device", "within", "within", "to the host", "to the device", "to the host"])


class Culprit(TestCase):
    def test_a_nan_among_1000_kernels_is_named_extracted_and_mended(self):
        file = self.record("planted")
        self.expect(replay("--nan", "Float", file), 1,
                    r"launch 617 writes a NaN in call \d+ \(hipModuleLaunchKernel\): f32 element 9 .* normalize\n")
        alone = self.folder / "alone.rec"
        self.expect(replay("--launch", "617", "--extract", alone, file), 0, "launch 617 is extracted")
        self.assertEqual((info(alone)["launches"], info(alone)["input_bytes"]), (1, 2 * 256 + 4))
        self.expect(replay("--nan=f32", alone), 1, "launch 1 writes a NaN")
        self.expect_match(replay("--nan", f"f32@{listing(alone)[0]['arguments'][1]}", alone))
        mended = replay("--nan=f32", "--replace-kernel", f"normalize={MENDED}", alone)
        self.expect(mended, 1, "differs")
        self.assertNotIn("NaN", mended.stdout)
        timed = replay("--timing", "3", alone)
        self.expect_match(timed)
        self.assertRegex(timed.stdout, r"launch 1 takes [\d.]+ us \(median of 3 runs.* normalize")

    def test_the_first_kernel_that_diverges_is_named_extracted_and_mended(self):
        file = self.record("planted", code=MENDED, options=["--record-outputs"])
        wrong = f"--replace-kernel=normalize={WRONG}"
        alone = self.folder / "alone.rec"
        self.expect(replay(wrong, "--launch=617", "--extract", alone, file), 1,
                    r"launch 617 diverges in call \d+ \(hipModuleLaunchKernel\): 256 bytes .* normalize\n")
        self.expect(replay(wrong, alone), 1, "differs")
        self.expect_match(replay(f"--replace-kernel=normalize={MENDED}", alone))

    def test_an_extract_follows_pointers_and_has_the_variables(self):
        alone = self.folder / "alone.rec"
        self.expect(replay("--launch=12", "--extract", alone, SAMPLE), 0, "extracted .* follow")
        self.expect(replay("--replace-kernel", f"scale={MENDED}", alone), 2, 'launches no kernel "scale"')
        self.expect(replay("--timing=2", alone), 0, "3 of 3 results match")

    def test_a_race_is_reported(self):
        file = self.record("race", SIMGPU_CHECKS="0")
        result = replay(file, machine=["--seed=1"])
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, 'simgpu: race: kernel "scale"')

    def test_a_fault_is_reported(self):
        file = self.record("fault", status=1)
        self.assertEqual(info(file)["gpu_faults"], 1)
        result = replay(file)
        self.expect(result, 1, "the GPU faulted with hipErrorIllegalAddress .* as the recorded one did")
        self.assertRegex(result.stderr, 'simgpu: .*kernel "scale"')
        self.expect(replay(file, machine=["--null"]), 1, "the recorded GPU faulted .* this one did not")


class HostTime(TestCase):
    def test_it_counts_the_calls_from_the_first_to_the_last_that_is_named(self):
        launching = [call for call in listing(SAMPLE) if "launches" in call][1:4]
        first, last = launching[0]["call"], launching[-1]["call"]
        # Without kernels results differ, which must not end the replay.
        result = replay("--host-time", first, "--until", last, SAMPLE, machine=["--null"])
        launches = sum(len(call["launches"]) for call in launching)
        self.expect(result, 1, rf"\d ns in hipExtModuleLaunchKernel, called {launches} times\n")
        self.expect(result, 1, rf" \d{{1,11}} ns in aquila-replay itself\n.* in {last} calls")


class Refusals(TestCase):
    def test_the_budget_is_checked_before_any_work(self):
        kept = self.folder / "kept.rec"
        kept.write_text("mine")
        self.expect(replay("--host-budget", "1.5 MiB", "--launch=1", "--extract", kept, SAMPLE), 2,
                    r"take \d+ bytes of the host's, and the budget is 1572864; raise --host-budget")
        self.expect(replay("--launch=14", "--extract", kept, SAMPLE), 2, "it has 13 launches")
        self.assertEqual(kept.read_text(), "mine")

    def test_the_recording_itself_is_not_overwritten(self):
        file = shutil.copy(SAMPLE, self.folder)
        self.expect(replay("--launch=1", "--extract", file, file), 2, "it is being replayed")
        self.expect_match(replay(file, machine=["--record", file]))
        self.assertEqual(info(file), info(SAMPLE))

    def test_a_replacement_must_fit(self):
        for name, code, message in (
            ("changed", MENDED, "has other parameters"),
            ("scale", __file__, "neither a code object nor an offload bundle"),
            ("scale", os.environ["SAXPY"], "has no kernel scale"),
        ):
            self.expect(replay("--keep-going", "--replace-kernel", f"{name}={code}", SAMPLE), 2, message)

    def test_the_machine_must_fit(self):
        self.expect(replay(SAMPLE, machine=["--gpus=0"]), 2, "aquila-run --sim=gfx90a --gpus 1")
        if not os.environ["ROCR_HAS_VIRTUAL_MEMORY"]:
            self.expect(run(*SIM, REPLAY, SAMPLE), 2, "needs the virtual memory management .* --relocate")
        if HIP_MAJOR >= 6:
            self.expect(replay(SAMPLE, machine=["--sim=gfx942"]), 2, "this machine has gfx942")
            self.expect_match(replay("--relocate", SAMPLE))

    def test_mistakes_in_the_options_are_named(self):
        for arguments, message in (
            ([], "no recording"), ([SAMPLE, SAMPLE], "one recording"), (["--lanch=1", SAMPLE], "--lanch=1 is not"),
            (["--nan", "int", SAMPLE], "f16, bf16"), (["--nan=f32@", SAMPLE], "address"),
            (["--extract", "x", SAMPLE], "needs --launch"), (["--launch=0", SAMPLE], "from 1"),
            (["--until", "-1", SAMPLE], "from 1"), (["--host-budget=lots", SAMPLE], "such as 512M"),
            (["--json", SAMPLE], "goes with"), (["--info", "--timing", SAMPLE], "replay nothing"),
            (["--replace-kernel", "scale", SAMPLE], "NAME=CODE"), ([SAMPLE, "--until"], "needs a value"),
            (["--host-time=1", "--timing", SAMPLE], "cannot go with"), (["--host-time=9999", SAMPLE], "no call 9999"),
            (["--host-time=3", "--until=2", SAMPLE], "before the call"),
        ):
            self.expect(run(REPLAY, *arguments), 2, message)


class Progress(TestCase):
    def test_a_terminal_shows_it(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        # The output is not read until the pipe has filled, which holds the replay up.
        command = [*SIM, "--null", REPLAY, *RELOCATE, "--timing=1", self.record("planted")]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, pipesize=4096) as process:
            os.close(theirs)
            process.stdout.read(1)
            with self.assertRaises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.stdout.read()
        self.assertTrue(re.search(rb"\d+%: call \d+, launch \d+\r\x1b\[K", os.read(ours, 4096)))


if __name__ == "__main__":
    unittest.main()
