"""usage: test_scenes.py PLUGIN CONSTRUCTOR COMMAND..., where the command runs scenes.hip's program."""

import subprocess
import sys
import unittest

PLUGIN, CONSTRUCTOR, *COMMAND = sys.argv[1:]
SIMULATED = any(word.startswith("--sim") for word in COMMAND)


class Scenes(unittest.TestCase):
    def play(self, *scene, settings=()):
        command = ["env", *settings, *COMMAND, *scene]
        result = subprocess.run(command, capture_output=True, text=True, timeout=20, check=False)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout.split()

    def test_main_may_return_with_work_pending(self):
        self.assertEqual(len(self.play("no-wait")), 1)

    def test_the_settings_make_a_launch_wait(self):
        for setting in ("HIP_LAUNCH_BLOCKING=1", "AMD_SERIALIZE_KERNEL=3"):
            self.assertEqual(self.play("no-wait", settings=[setting]), ["7"])

    def test_a_static_destructor_may_call_hip(self):
        self.assertEqual(self.play("exit"), ["7", "8"])

    def test_a_library_may_be_closed_with_its_kernels_pending(self):
        self.assertEqual(self.play("plugin", PLUGIN), ["26"])

    @unittest.skipUnless(SIMULATED, "is built for the simulated GPU")
    def test_a_device_variable_is_constructed_before_the_first_kernel(self):
        self.assertEqual(self.play("constructor", CONSTRUCTOR), ["41"])

    def test_a_recursive_kernel_gets_a_stack(self):
        self.assertEqual(self.play("recursion"), ["55"])

    def test_a_child_forked_before_the_first_call_has_its_own_runtime(self):
        self.assertEqual(self.play("fork"), ["1", "2"])

    @unittest.skipUnless(SIMULATED, "needs a small GPU")
    def test_a_full_device_still_launches_and_gives_its_slabs_back(self):
        settings = ["SIMGPU_VRAM=200M", "HIP_FORCE_DEV_KERNARG=0"]
        self.assertEqual(self.play("exhaust", settings=settings), ["hipErrorOutOfMemory", "2"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
