"""Each kind of fault wakes every waiter with one error, and prints one line that explains it."""

import re
import unittest

from troubled import MANUAL, provoke


def without_addresses(text):
    return re.sub(r"0x[0-9a-f]+", "0x", " ".join(text.split()))


class Faults(unittest.TestCase):
    def expect(self, fault, error, kernel, *parts, options=()):
        result = provoke(fault, options=options)
        self.assertEqual((result.returncode, result.lines), (0, [error] * 5), result.stderr)
        self.assertEqual(len(result.messages), 1, result.stderr)
        message = result.messages[0]
        for part in ("device 0 ", f"{kernel} in stream {result.streams[0]}", *parts):
            self.assertIn(part, message)
        # That stream's kernel only waits for the one at fault.
        self.assertNotIn(result.streams[1], message)
        return message

    def expect_as_in_the_manual(self, *arguments, **options):
        self.assertIn(without_addresses(self.expect(*arguments, **options)), without_addresses(MANUAL))

    def test_an_overrun(self):
        self.expect_as_in_the_manual(
            "overrun", "hipErrorIllegalAddress", "poke<int>(int*, long)", "4 bytes past a 4,194,300-byte"
        )

    def test_an_underrun(self):
        self.expect("underrun", "hipErrorIllegalAddress", "long)", "4,096 bytes before a 4,194,304-byte")

    def test_a_use_after_free(self):
        self.expect_as_in_the_manual("freed", "hipErrorIllegalAddress", "long)", "which was freed")

    def test_a_use_of_a_pools_small_block_after_its_slab_has_gone(self):
        self.expect(
            "pooled", "hipErrorIllegalAddress", "long)", "4,096 bytes into a 1,044,480-byte", "which was freed"
        )

    def test_a_peers_memory(self):
        self.expect(
            "peer", "hipErrorIllegalAddress", "long)", "a 1,024-byte block of device 1", "peer access",
            options=["--gpus=2"],
        )

    def test_a_kernel_of_a_graph_wherever_the_read_index_is(self):
        for seed in "123":
            self.expect("graph", "hipErrorIllegalAddress", "long)", "null pointer", options=["--seed", seed])

    def test_a_trap(self):
        self.expect("trap", "hipErrorLaunchFailure", "give_up()", "trapped")

    def test_a_failed_assert(self):
        self.expect_as_in_the_manual("assert", "hipErrorLaunchFailure", "insist(int)", "assert")

    def test_an_illegal_instruction(self):
        self.expect_as_in_the_manual("instruction", "hipErrorLaunchFailure", "stumble()", "illegal")

    def test_no_scratch(self):
        self.expect_as_in_the_manual("scratch", "hipErrorLaunchOutOfResources", "go_deep(int*, int)")

    def test_a_reset(self):
        self.expect_as_in_the_manual("reset", "hipErrorLaunchFailure", "linger(int volatile*)", "reset")


if __name__ == "__main__":
    unittest.main(argv=["test"])
