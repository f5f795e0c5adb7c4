"""What a trace shows of a job: one that is killed, one with roctx ranges, and one of several ranks."""

import json
import os
import signal
import time
import unittest

from troubled import TestCase, find


class Timeline(TestCase):
    def trace(self, scene, **settings):
        path = self.folder / "trace.json"
        lines, _ = self.play(scene, AQUILA_TRACE=str(path), **settings)
        return lines, json.loads(path.read_bytes())

    def test_a_killed_job_shows_its_blocked_call_and_its_stuck_kernel(self):
        path = self.folder / "trace.json"
        process = self.start("stuck", {"AQUILA_TRACE": str(path)})
        deadline = time.monotonic() + 60
        while True:
            try:
                events = json.loads(path.read_bytes())
            except (OSError, ValueError):
                events = []
            if len(find(events, cat="kernel")) == 2 and find(events, cat="unfinished", name="hipStreamSynchronize"):
                break
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
        os.kill(find(events, name="process_name")[0]["pid"], signal.SIGKILL)
        process.wait(60)

        events = json.loads(path.read_bytes())
        kernel, call = find(events, cat="unfinished", ph="X")
        reverse, store = find(events, cat="kernel")
        self.assertIn("hold(", kernel["name"])
        self.assertEqual(kernel["tid"], store["tid"])
        self.assertGreaterEqual(kernel["ts"] + 0.01, store["ts"] + store["dur"])
        self.assertEqual(call["args"], {"stream": find(events, name="hipStreamCreateWithFlags")[0]["args"]["stream"]})
        self.assertEqual(store["args"], {"threads": 5040, "grid": [2, 3, 4], "block": [5, 6, 7], "shared_bytes": 0})
        self.assertEqual(reverse["args"]["shared_bytes"], 256)

    def test_roctx_ranges_enclose_calls(self):
        lines, events = self.trace("annotated")
        if lines:
            self.skipTest("libroctx64 is not installed")
        self.assertEqual(find(events, cat="unfinished"), [])
        shown = sorted(find(events, cat="roctx") + find(events, name="hipDeviceSynchronize"), key=lambda e: e["ts"])
        self.assertEqual(
            [(e["ph"], e["name"]) for e in shown],
            [("B", 'step "1"'), ("b", "epoch"), ("i", "mark"), ("X", "hipDeviceSynchronize"), ("E", ""), ("e", "epoch")],
        )
        self.assertEqual(len({(e["pid"], e["tid"]) for e in shown}), 1)
        self.assertEqual(shown[1]["id"], shown[-1]["id"])

    def test_ranks_share_the_time_of_day_and_no_id(self):
        def microseconds_this_year():
            now = time.time()
            date = time.gmtime(now)
            return ((((date.tm_yday - 1) * 24 + date.tm_hour) * 60 + date.tm_min) * 60 + now % 60) * 1e6

        ids = []
        for rank in "01":
            began = microseconds_this_year()
            _, events = self.trace("launch-once", PMI_RANK=rank)
            ended = microseconds_this_year()
            self.assertTrue(ended < began or all(began < e["ts"] < ended for e in events if "ts" in e))
            self.assertTrue(all(e["args"]["name"].startswith(f"rank {rank}: ") for e in find(events, name="process_name")))
            self.assertTrue(find(events, ph="s"))
            ids.append({(key, e[key]) for e in events for key in ("pid", "id") if key in e})
        self.assertEqual(ids[0] & ids[1], set())


if __name__ == "__main__":
    unittest.main(argv=["test"])
