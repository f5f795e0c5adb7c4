"""usage: test_reports.py AQUILA_RUN TARGET REPORTS STATIC_REPORTS [TEST...]

Each mistake of reports.hip is found and put into words, and its corrected twin passes.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUN, TARGET, REPORTS, STATIC_REPORTS = sys.argv[1:5]
SOURCE = Path(__file__).with_name("reports.hip")
POKE = "void demo::poke<char>(char*)"
# Most tests need no source lines, and looking them up would take most of their time.
QUICKLY = {"LLVM_SYMBOLIZER_PATH": "/nonexistent"}
ON_A_GPU = {"SIMGPU_CHECKS": "0", "SIMGPU_REPORT_FILE": "/dev/null"}

SIZES = {"small": 4096, "large": 2 << 20, "pooled": 256, "pooled-large": 2 << 20, "pinned": 4096, "managed": 4096}
FREES = {"freed": "hipFree", "freed-pooled": "hipFree", "freed-pinned": "hipFree", "freed-managed": "hipFree",
         "freed-async": "hipFreeAsync", "freed-async-heap": "hipFreeAsync"}
TWINS = [*SIZES, *FREES, "overrun", "registered", "variable", "graph", "freed-graph", "unordered-free", "copies",
         "race", "leak", "leak-graph", "right"]


def line_of(comment):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
                if line.endswith("// " + comment))


def lines_in(part):
    return [frame["line"] for frame in part["frames"] if frame.get("file", "").endswith(SOURCE.name)]


def run(*command, **settings):
    # The reports are meant, so they must not reach an aquila-run that encloses this test.
    return subprocess.run([RUN, *map(str, command)], env={**os.environ, "SIMGPU_REPORT_FILE": "", **settings},
                          capture_output=True, text=True, errors="replace", timeout=60, check=False)


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def check(self, *arguments, checks="memory,leaks", options=(), program=REPORTS, **settings):
        report = self.folder / "findings.json"
        result = run(f"--sim={TARGET}", f"--check={checks}", "--check-report", report, *options, program, *arguments,
                     **settings)
        if result.returncode == 77:
            self.skipTest("this ROCr has no virtual memory")
        records = [json.loads(line) for line in report.read_text().splitlines()]
        result.findings = [record for record in records if record["type"] == "finding"]
        result.counts = [[finding["count"] for finding in record["findings"]]
                         for record in records if record["type"] == "summary"]
        result.streams = [f"stream {handle}" for handle in result.stdout.split()]
        return result

    def assert_passes(self, result):
        self.assertEqual((result.returncode, result.findings), (0, []), result.stderr)

    def assert_finds(self, result, *expected, status=1):
        """Each finding is a title, a distance, a relation and the block's size."""
        found = [(finding["title"], *map(finding["block"].get, ("distance", "relation", "size")))
                 for finding in result.findings]
        self.assertEqual((result.returncode, found), (status, list(expected)), result.stderr)


class OnSimgpu(Case):
    def test_the_corrected_twins_pass(self):
        self.assert_passes(self.check(*TWINS, checks="all", options=["--seed=1"]))

    def test_one_byte_outside_each_kind_of_block_is_found(self):
        for name, size in {**SIZES, "registered": 1000, "variable": 100}.items():
            with self.subTest(name):
                self.assert_finds(self.check(name, **QUICKLY), ("out of bounds", 0, "past", size),
                                  ("out of bounds", 1, "before", size))
        self.assert_finds(self.check("graph", **QUICKLY), ("out of bounds", 0, "past", 1024))

    def test_a_use_after_each_kind_of_free_is_found(self):
        for name, call in {**FREES, "freed-graph": "hipGraphLaunch"}.items():
            with self.subTest(name):
                result = self.check(name, **QUICKLY)
                self.assert_finds(result, ("use after free", 10, "into", 1024 if "graph" in name else 1000))
                self.assertEqual(result.findings[0]["block"]["freed"]["call"], call)

    def test_a_fault_names_the_mapping_that_has_gone(self):
        result = self.check("unmapped", **QUICKLY)
        self.assert_finds(result, ("memory fault", 10, "into", 2 << 20), status=3)
        self.assertEqual(result.findings[0]["block"]["freed"]["call"], "hipMemUnmap")
        self.assert_passes(self.check("unmapped", "right"))

    def test_a_free_must_follow_the_uses_of_other_streams(self):
        result = self.check("unordered-free", **QUICKLY)
        # On a slow machine the kernel runs after the free.
        self.assertIn([finding["title"] for finding in result.findings], (["freed in use"], ["use after free"]))

    def test_a_report_speaks_the_programs_language(self):
        result = self.check("overrun")
        (finding,), (stream,) = result.findings, result.streams
        access = finding["access"]
        self.assertEqual((access["kernel"], access["action"], access["block"], access["thread"], access["stream"]),
                         (POKE, "writes", [0, 1, 0], [70, 0, 0], stream))
        self.assertEqual(lines_in(access), [line_of("store"), line_of("poke")])
        self.assertEqual(lines_in(access["launched"])[:2], [line_of("launch"), line_of("overrun")])
        self.assertEqual(lines_in(access["stream_created"])[0], line_of("create"))
        self.assertEqual(lines_in(finding["block"]["allocated"])[0], line_of("allocate"))
        self.assertEqual(result.counts, [[3]])
        self.assertRegex(result.stderr, "".join([
            rf'simgpu: out of bounds: kernel "{re.escape(POKE)}" writes 1 byte at 0x\w+\n',
            rf"    at \S*reports.hip:{line_of('store')}:\d+ in store\(char\*\)\n",
            rf"    inlined at \S*reports.hip:{line_of('poke')}:\d+ in .*poke.*\n",
            rf"    by thread \(70,0,0\) of block \(0,1,0\) in {stream} .*\n",
            r"  the address is 0 bytes past the 1,024-byte block of device 0 at 0x\w+\n",
        ]))
        self.assertEqual(result.stderr.count("simgpu: out of bounds"), 1)
        self.assertIn("\n  3 times: out of bounds", result.stderr)

    def test_a_race_between_streams_names_both_launches(self):
        result = self.check("race", checks="race")
        (finding,) = result.findings
        sides = {(side["kernel"], side["stream"], lines_in(side["launched"])[0])
                 for side in (finding["access"], finding["other"])}
        self.assertEqual(sides, {("fill(int*)", result.streams[0], line_of("fill first")),
                                 (POKE, result.streams[1], line_of("launch"))})
        self.assertEqual(finding["block"]["size"], 1000)

    def test_the_runtime_reports_the_calls_that_it_refuses(self):
        result = self.check("copies", **QUICKLY)
        self.assert_finds(result, ("out of bounds", 0, "past", 1000), *[("use after free", 0, "into", 1000)] * 3)
        self.assertEqual([finding["access"]["operation"] for finding in result.findings],
                         ["hipMemcpy", "hipMemcpy", "hipMemset", "hipFree"])
        self.assertEqual(result.stderr.count("findings have no source lines"), 1)

    def test_the_quarantine_makes_no_allocation_fail(self):
        self.assert_passes(self.check("churn", SIMGPU_VRAM="256M"))


class OnAGpu(Case):
    def guarded(self, *arguments, **settings):
        return self.check(*arguments, **ON_A_GPU, **settings)

    def test_the_corrected_twins_pass_and_the_other_checks_say_what_they_need(self):
        result = self.guarded(*TWINS, checks="all")
        self.assert_passes(result)
        self.assertRegex(result.stderr, "init and race are not checked, which needs simgpu.*aquila-replay")

    def test_each_kind_of_block_ends_at_a_guard_page(self):
        for name, size in {**SIZES, "graph": 1024}.items():
            with self.subTest(name):
                self.assert_finds(self.guarded(name, **QUICKLY), ("out of bounds", 0, "past", size), status=3)

    def test_freed_addresses_stay_unmapped(self):
        for name in FREES:
            with self.subTest(name):
                self.assert_finds(self.guarded(name, **QUICKLY), ("use after free", 0, "into", 1000), status=3)

    def test_a_fault_names_the_kernel_its_stream_and_the_stacks(self):
        result = self.guarded("overrun")
        (finding,) = result.findings
        self.assertEqual((finding["access"]["kernel"], finding["access"]["stream"]), (POKE, result.streams[0]))
        self.assertEqual(lines_in(finding["access"]["launched"])[:2], [line_of("launch"), line_of("overrun")])
        self.assertEqual(lines_in(finding["block"]["allocated"])[0], line_of("allocate"))

    def test_pending_frees_make_no_allocation_fail(self):
        self.assert_passes(self.guarded("churn", SIMGPU_VRAM="256M"))


class Leaks(Case):
    def test_leaks_are_grouped_by_where_they_were_made(self):
        result = self.check("leak", "leak-graph", checks="leaks")
        found = [(leak["size"], leak["blocks"], leak["block"]["allocated"]["call"]) for leak in result.findings]
        self.assertEqual(found, [(5000, 1, "hipHostMalloc"), (3000, 3, "hipMalloc"), (1024, 1, "hipGraphLaunch"),
                                 (1, 1, "hipMallocAsync")])
        self.assertEqual(lines_in(result.findings[1]["block"]["allocated"])[0], line_of("leak three"))
        self.assertEqual(result.stderr.count("aquila: leak: 3,000 bytes in 3 blocks, never freed"), 1)

    def test_the_setting_alone_fails_a_program_that_has_the_runtime_linked_in(self):
        for twin, status in (([], 1), (["right"], 0)):
            result = run(f"--sim={TARGET}", "--stock", STATIC_REPORTS, "leak", *twin, AQUILA_CHECK=" 'Leaks' ",
                         **ON_A_GPU, **QUICKLY)
            self.assertEqual((result.returncode, result.stderr.count("aquila: leak:")), (status, 3 * status))

    def test_a_childs_finding_fails_the_run(self):
        result = self.check("-c", f"'{REPORTS}' leak || true", program="sh", **QUICKLY)
        self.assertEqual(result.returncode, 1)
        self.assertIn("failing because of the findings above", result.stderr)


class Settings(Case):
    def suppressing(self, text, *arguments, **settings):
        (self.folder / "known").write_text(text)
        return self.check(*arguments, options=["--check-suppress", self.folder / "known"], **settings)

    def test_suppressions_match_whole_names_and_bare_ones(self):
        for text in ("demo::poke", f"\ufeff# Known.\r\n\r\n Memory, race : {POKE} # ours\r\n", "*poke<char>*"):
            result = self.suppressing(text, "overrun")
            self.assert_passes(result)
            self.assertIn("0 findings in process", result.stderr)
            self.assertIn("3 suppressed", result.stderr)
        result = self.suppressing("poke\nrace:demo::poke\nmemory:demo::pok?\nmain\n", "overrun", **QUICKLY)
        self.assertEqual(len(result.findings), 1)

    def test_the_number_of_a_lambda_begins_no_comment(self):
        name = self.check("lambda", **QUICKLY).findings[0]["access"]["kernel"]
        self.assertIn("#1}", name)
        self.assert_passes(self.suppressing(f"{name} #1 is known", "lambda", **QUICKLY))
        self.assertEqual(len(self.suppressing("*#2}*", "lambda", **QUICKLY).findings), 1)

    def test_a_leak_is_suppressed_by_a_function_in_its_stack(self):
        result = self.suppressing("leaks:pinned\nmemory:*\n", "leak")
        self.assertEqual([leak["size"] for leak in result.findings], [3000, 1])

    def test_wrong_settings_stop_the_program(self):
        result = self.suppressing("\nmemroy:poke\n", "overrun")
        self.assertEqual(result.returncode, 3)
        self.assertIn('known:2: "memroy" is none of memory, init, race and leaks', result.stderr)
        result = run(f"--sim={TARGET}", REPORTS, "overrun", AQUILA_CHECK="memory,races,inti")
        self.assertEqual(result.returncode, 3)
        self.assertIn('AQUILA_CHECK takes a list of memory, init, race and leaks, not "inti"', result.stderr)

    def test_wrong_options_are_refused(self):
        for options, message in (
            (["--check=memory,inti"], 'not "inti"'),
            (["--check="], "names no check"),
            (["--check", "--stock"], "cannot go with --stock"),
            (["--check", "--sim", "--null"], "cannot go with --check"),
            (["--check-report", "file"], "goes with --check"),
            (["--check", "--check-suppress", self.folder / "absent"], "No such file"),
            (["--check", "--check-report", self.folder], "Is a directory"),
        ):
            result = run(*options, "true")
            self.assertEqual(result.returncode, 125, options)
            self.assertIn(message, result.stderr)

    def test_a_shared_report_starts_empty(self):
        for pattern, name, left in (("90%.json", "90%.json", ""), ("%%p.json", "%p.json", ""),
                                    ("%p.json", "%p.json", "old")):
            (self.folder / name).write_text("old")
            self.assertEqual(run("--check", "--check-report", self.folder / pattern, "true").returncode, 0)
            self.assertEqual((self.folder / name).read_text(), left, pattern)

    def test_a_list_may_follow_the_option_and_may_leave_checks_out(self):
        self.assertEqual(run("--check", "memory,leaks", "printenv", "AQUILA_CHECK").stdout, "memory,leaks\n")
        self.assertEqual(run("--check", "true", "x").returncode, 0)
        self.assert_passes(self.check("leak", checks="-leaks"))

    def test_checking_is_off_by_default(self):
        self.assertEqual(run(f"--sim={TARGET}", REPORTS, "overrun", "leak", AQUILA_CHECK="").returncode, 0)


class WithOtherTools(Case):
    def test_a_checked_run_can_be_traced_and_recorded_and_its_replay_checked(self):
        trace, recording = self.folder / "trace.json", self.folder / "run.rec"
        self.assert_passes(self.check("pooled", "pinned", "graph", "freed-async", "right", checks="all",
                                      options=["--trace", trace, "--record", recording, "--record-outputs"]))
        self.assertIn("demo::poke", trace.read_text())
        self.assert_passes(self.check(*self.relocation(), recording, checks="all",
                                      program=Path(RUN).with_name("aquila-replay")))

    def test_a_replay_shows_the_recorded_programs_race(self):
        recording = self.folder / "run.rec"
        self.assertEqual(run(f"--sim={TARGET}", "--record", recording, REPORTS, "race", **ON_A_GPU).returncode, 0)
        result = self.check(*self.relocation(), recording, checks="race", options=["--seed=1"],
                            program=Path(RUN).with_name("aquila-replay"), **QUICKLY)
        self.assertEqual([{finding[side]["kernel"] for side in ("access", "other")} for finding in result.findings],
                         [{POKE, "fill(int*)"}])

    def relocation(self):
        return ["--relocate"] if os.environ["RELOCATES"] == "true" else []


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[5:])
