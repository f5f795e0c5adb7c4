"""The timeline of `aquila-run --trace`."""

import fcntl
import json
import os
import re
import unittest
from collections import defaultdict

from troubled import RUN, TestCase, command, environment, find, provoke


def peak_bytes(*arguments, options):
    """The most memory that one successful run held."""
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    child = os.posix_spawn(RUN, command(arguments, options), environment({}), file_actions=quiet)
    _, status, usage = os.wait4(child, 0)
    assert status == 0, status
    return usage.ru_maxrss << 10


def end_of(event):
    return event["ts"] + event["dur"]


def holds(event, moment):
    return event["ts"] <= moment["ts"] <= end_of(event) and event["tid"] == moment["tid"]


class Trace(TestCase):
    def setUp(self):
        super().setUp()
        self.path = self.folder / 'a "trace" é.json'

    def trace(self, *arguments, options=()):
        self.result = provoke(*arguments, options=["--trace", str(self.path), *options])
        self.assertEqual(self.result.returncode, 0, self.result.stderr)
        self.events = json.loads(self.path.read_bytes())

    def find(self, **members):
        return find(self.events, **members)

    def track_of(self, event):
        (named,) = self.find(name="thread_name", pid=event["pid"], tid=event["tid"])
        return named["args"]["name"]

    def test_calls_are_by_thread_and_work_by_stream(self):
        self.trace("work", options=["--seed=1"])
        self.assertEqual(self.result.lines, ["5"])
        first, second = (f"stream {handle}" for handle in self.result.streams)
        work = sorted((e for e in self.find(ph="X") if e["cat"] != "call"), key=lambda e: (e["ts"], -e["dur"]))
        self.assertEqual(
            [(self.track_of(e), e["name"]) for e in work if e["cat"] != "wait"],
            [(first, "copy to the device"), (first, "fill"), *[(first, "innocent(int*)")] * 3,
             (second, "void poke<int>(int*, long)"), (second, "graph"), *[(second, "innocent(int*)")] * 2,
             ("the null stream", "copy to the host")],
        )
        self.assertEqual(work[0]["args"], {"bytes": 4 << 20})
        outermost = [e for e in work if "in_graph" not in e.get("args", {})]
        for earlier, later in zip(outermost, outermost[1:]):
            self.assertLessEqual(end_of(earlier), later["ts"] + 1)

        # The two clocks agree: work starts after its call does, and ends before the wait for it.
        (launch,) = self.find(name="hipGraphLaunch")
        (graph,) = self.find(name="graph")
        (wait,) = self.find(name="hipDeviceSynchronize")
        self.assertLess(launch["ts"], graph["ts"] + 50)
        self.assertLess(end_of(graph), end_of(wait) + 50)
        self.assertEqual([holds(graph, e) for e in work if e not in outermost], [True] * 2)

        (call,) = self.find(name="hipStreamWaitEvent")
        self.assertEqual(self.track_of(call), 'say "hi"\\\ufffd\n')
        self.assertNotEqual(call["tid"], launch["tid"])
        self.assertEqual(self.find(name="hipFree")[0]["args"]["result"], "hipErrorInvalidValue")

    def test_calls_have_their_arguments_and_what_they_wrote(self):
        self.trace("work")
        stream = self.result.streams[0]
        pinned, pooled = (self.find(name=name)[0]["args"]["pointer"] for name in ("hipHostMalloc", "hipMallocAsync"))
        self.assertEqual(self.find(name="hipStreamCreateWithFlags")[0]["args"]["stream"], stream)
        self.assertEqual(
            self.find(name="hipMemcpyAsync")[0]["args"],
            {"to": f"{pooled}+{4 << 20}", "from": f"{pinned}+{4 << 20}", "size": 4 << 20, "kind": 1, "stream": stream},
        )
        for name in ("__hipPushCallConfiguration", "__hipPopCallConfiguration"):
            self.assertEqual(self.find(name=name)[0]["args"],
                             {"grid": [1, 1, 1], "block": [1, 1, 1], "shared_bytes": 0, "stream": stream})

    def test_a_wait_is_an_arrow_between_two_slices(self):
        self.trace("work")
        (start,), (end,) = self.find(ph="s", cat="wait"), self.find(ph="f", cat="wait")
        self.assertEqual(start["id"], end["id"])
        self.assertTrue(holds(self.find(name="innocent(int*)")[2], start))
        self.assertTrue(holds(self.find(ph="X", name="wait")[0], end))

    def test_an_arrow_leads_from_each_call_to_its_work(self):
        self.trace("work")

        def slice_at(end):
            return next(e["name"] for e in self.find(ph="X", pid=end["pid"])
                        if holds(e, end) and "in_graph" not in e.get("args", {}))

        self.assertCountEqual(
            [(slice_at(start), slice_at(*self.find(ph="f", id=start["id"]))) for start in self.find(ph="s", cat="launch")],
            [("hipMemcpyAsync", "copy to the device"), ("hipMemsetAsync", "fill"), ("hipGraphLaunch", "graph"),
             *[("hipLaunchKernel", "innocent(int*)")] * 3, ("hipLaunchKernel", "void poke<int>(int*, long)"),
             ("hipMemcpy", "copy to the host")],
        )

    def test_pool_use_is_a_counter(self):
        self.trace("work")
        uses = [e["args"] for e in self.find(ph="C")]
        self.assertEqual([use["used"] for use in uses[:2]], [4 << 20, 0])
        self.assertGreaterEqual(uses[0]["reserved"], 4 << 20)

    def test_the_summary_names_the_costliest(self):
        self.trace("work")
        self.assertLessEqual(len(self.result.messages), 13)
        tables = re.split(r".* on the (?:host|GPU)\n", "\n".join(self.result.messages))[1:]
        slices = [e for e in self.find(ph="X") if e["cat"] != "wait"]
        self.assertEqual(len(tables), 2)
        for table, on_host in zip(tables, (True, False)):
            durations = defaultdict(list)
            for event in slices:
                if (event["cat"] == "call") == on_host:
                    durations[event["name"]].append(event["dur"] / 1000)
            rows = [line.split(maxsplit=3) for line in table.splitlines()]
            self.assertEqual(len(rows), 5)
            costliest = sorted(map(sum, durations.values()), reverse=True)
            for (total, count, _, name), expected in zip(rows, costliest):
                self.assertEqual(int(count), len(durations[name]), name)
                self.assertAlmostEqual(float(total), sum(durations[name]), delta=0.01, msg=name)
                self.assertAlmostEqual(float(total), expected, delta=0.01, msg=name)

    def test_it_is_whole_after_a_fault(self):
        self.trace("trap")
        (fault,) = self.find(cat="fault")
        self.assertEqual(fault["name"], self.result.messages[0])
        self.assertEqual(len(self.find(cat="unfinished", name="give_up()")), 1)
        self.assertEqual(len(self.find(cat="kernel", name="innocent(int*)")), 2)
        self.assertEqual(self.find(name="hipMemsetAsync")[0]["args"]["result"], "hipErrorLaunchFailure")

    def test_a_long_trace_takes_no_more_memory(self):
        def peak_after(launches):
            return peak_bytes("work", launches, options=["--null", "--trace", str(self.path)])

        short = peak_after("10000")
        self.assertLess(peak_after("100000") - short, 16 << 20)
        self.assertGreater(self.path.stat().st_size, 60 << 20)

    def test_a_file_that_cannot_be_written_stops_nothing(self):
        for path in ("/dev/full", str(self.path / "no folder")):
            result = provoke("work", AQUILA_TRACE=path)
            self.assertEqual((result.returncode, result.lines), (0, ["5"]))
            self.assertIn(f"cannot write {path}", result.messages[0])

    def test_processes_do_not_share_a_file(self):
        with self.path.open("w") as taken:
            taken.write("another's")
            fcntl.flock(taken, fcntl.LOCK_EX)
            provoke("work", AQUILA_TRACE=str(self.path))
        provoke("work", AQUILA_TRACE=f' "{self.path.parent}/rank%%%p.json"\r')
        names = sorted(os.listdir(self.path.parent))
        self.assertEqual(self.path.read_text(), "another's")
        self.assertRegex("|".join(names), r"^[^|]*\.json\|[^|]*\.json\.\d+\|rank%\d+\.json$")


if __name__ == "__main__":
    unittest.main(argv=["test"])
