"""Each failure gives HIP's error, and one line with its cause and its remedy."""

import os
import unittest
from pathlib import Path

from harness import HIP_MAJOR, PROBE, RUN, SIM, TestCase, run, runtime_lines

BUNDLE = Path(os.environ["MODULE"])
GFX90A = Path(os.environ["CODE_GFX90A"])
GFX942 = Path(os.environ["CODE_GFX942"])


class Messages(TestCase):
    def expect(self, result, output, *parts):
        self.assertEqual((result.returncode, result.stdout.strip()), (0, output), result.stderr)
        lines = runtime_lines(result)
        self.assertEqual(len(lines), 1 if parts else 0, result.stderr)
        for part in parts:
            self.assertIn(part, lines[0])

    def load(self, data, name="kernel.co"):
        (self.folder / name).write_bytes(data)
        return run(*SIM, PROBE, "load", self.folder / name)

    def test_a_sound_code_object_loads_in_silence(self):
        self.expect(self.load(GFX90A.read_bytes()), "handle hipSuccess")

    def test_truncated_code_object(self):
        result = self.load(GFX90A.read_bytes()[:3000])
        self.expect(result, "null hipErrorInvalidImage", "kernel.co", "truncated", "rebuild")

    def test_truncated_bundle(self):
        result = self.load(BUNDLE.read_bytes()[:5000])
        self.expect(result, "null hipErrorInvalidImage", "truncated", "copy it again")

    def test_empty_file(self):
        self.expect(self.load(b""), "null hipErrorInvalidImage", "empty", "hipcc --genco")

    def test_host_program(self):
        result = self.load(Path(RUN).read_bytes())
        self.expect(result, "null hipErrorInvalidImage", "x86-64", "hipcc --genco")

    def test_source_text_with_an_awkward_name(self):
        result = self.load(b".version 7.0\n.target sm_80\n", "a\nb %s.ptx")
        self.expect(result, "null hipErrorInvalidImage", "a?b %s.ptx", "neither a code object")

    def test_code_object_for_another_gpu(self):
        result = self.load(GFX942.read_bytes())
        self.expect(result, "null hipErrorNoBinaryForGpu", "for gfx942", "--offload-arch=gfx90a")

    def test_program_without_the_target(self):
        self.expect(
            run(*SIM, PROBE, "launch"), "hipErrorNoBinaryForGpu",
            "probe", "is gfx90a:sramecc+:xnack-", "code for gfx908", "--offload-arch=gfx90a",
        )

    def test_an_unused_fat_binary_is_never_looked_at(self):
        self.expect(run(*SIM, PROBE, "count"), "1 hipSuccess")

    @unittest.skipIf(os.path.exists("/dev/kfd"), "this machine has the driver")
    def test_no_driver(self):
        self.expect(run(RUN, PROBE, "count"), "0 hipErrorNoDevice", "/dev/kfd does not", "--sim")

    def test_driver_without_a_gpu(self):
        self.expect(run(*SIM, "--gpus=0", PROBE, "count"), "0 hipErrorNoDevice", "no GPU", "dmesg")

    def test_no_permission(self):
        for denied, path in (("kfd", "/dev/kfd"), ("render", "/dev/dri/renderD128")):
            result = run(*SIM, PROBE, "count", SIMGPU_DENY=denied)
            self.expect(result, "0 hipErrorNoDevice", f"no permission to open {path}", "usermod")

    def test_every_gpu_hidden(self):
        for name in ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"):
            result = run(*SIM, PROBE, "count", **{name: "-1"})
            self.expect(result, "0 hipErrorNoDevice", f'{name}="-1"', "unset it")

    def test_part_of_a_device_list_ignored(self):
        result = run(*SIM, "--gpus=3", PROBE, "count", HIP_VISIBLE_DEVICES="2, 0,9\r")
        self.expect(result, "2 hipSuccess", 'ignoring "9"')

    def test_mistyped_setting(self):
        result = run(*SIM, PROBE, "count", GPU_MAX_HW_QUEUES="many")
        self.expect(result, "1 hipSuccess", 'GPU_MAX_HW_QUEUES="many"', "1 to 32")

    def test_each_process_can_announce_its_runtime_and_gpu(self):
        settings = {"AQUILA_ANNOUNCE": "yes", "AQUILA_LOG": "off", "SLURM_PROCID": "17"}
        self.expect(
            run(*SIM, "--gpus=2", PROBE, "count", HIP_VISIBLE_DEVICES="1", **settings), "1 hipSuccess",
            f"as HIP ABI {HIP_MAJOR} from /", f"on {os.uname().nodename}, rank 17; device 0 is", "gfx90a",
        )
        self.expect(run(*SIM, "--gpus=0", PROBE, "count", **settings), "0 hipErrorNoDevice", "; no device")

    def test_stock_beside_aquila(self):
        drop_in = Path(RUN).parent / f"libamdhip64.so.{HIP_MAJOR}"
        result = run(*SIM, "--stock", PROBE, "start", drop_in)
        self.expect(result, "hipSuccess", "is loaded beside Aquila and gets the calls", "aquila-run")
        self.expect(run(*SIM, PROBE, "start", drop_in), "hipSuccess")

    def test_log_levels(self):
        command = [*SIM, PROBE, "load", self.folder / "absent"]
        self.expect(run(*command), "null hipErrorFileNotFound")
        self.expect(
            run(*command, AMD_LOG_LEVEL="1"), "null hipErrorFileNotFound",
            "hipModuleLoad returned hipErrorFileNotFound", "No such file",
        )
        self.expect(run(*SIM, PROBE, "launch", AQUILA_LOG="off"), "hipErrorNoBinaryForGpu")


if __name__ == "__main__":
    unittest.main()
