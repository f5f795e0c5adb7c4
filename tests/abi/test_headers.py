"""Our headers against the installed HIP's."""

import os
import re
import sys
import unittest

from facts import OURS, ROOT, SYSTEM, compile_with, evaluate, expressions

HIP_VERSION = tuple(int(part) for part in os.environ["HIP_VERSION"].split(".")[:2])
# Our headers are ABI 6's.
OLD_LAYOUTS = {"hipDeviceProp_t": "hipDeviceProp_tR0000", "HIP_MEMCPY3D": "HIP_MEMCPY3D_ABI5"}
HEADERS = (OURS[0] + f'#include "{ROOT}/lib/abi/5/layouts.h"\n' * (HIP_VERSION < (6, 0)), OURS[1])
CHANGED_IN_6 = (
    # lib/abi/5 has the old values.
    "hipMemoryType",
    # Its first bytes, which had to be zero, became a member.
    "hipMemPoolProps.reserved", "sizeof hipMemPoolProps.reserved",
    # ROCm 5 reordered it between releases, so ABI 5 has no virtual memory management.
    "hipMemAllocationProp", "sizeof hipMemAllocationProp",
    # ROCm 5.2 counts them from one, and so does ABI 5.
    "hipGraphNodeType",
    # These only end their enumerations.
    "hipErrorTbd", "hipJitOptionNumOptions", "hipLimitRange",
    # These were 0 and 0x16, which ABI 5 accepts too.
    "hipIpcMemLazyEnablePeerAccess", "hipDeviceLmemResizeToMax",
)


class Headers(unittest.TestCase):
    def test_every_size_offset_and_constant_is_the_installed_one(self):
        ours, theirs = expressions(HEADERS), expressions(SYSTEM)
        if HIP_VERSION < (6, 0):
            for name, old_layout in OLD_LAYOUTS.items():
                theirs = {label.replace(name, old_layout): e for label, e in theirs.items()}
                self.assertIn(f"sizeof {old_layout}", ours.keys() & theirs.keys())
            theirs = {label: e for label, e in theirs.items() if not label.startswith(CHANGED_IN_6)}
        elif HIP_VERSION == (6, 4):
            self.assertEqual(ours.keys() - theirs.keys(), set())

        common = ours.keys() & theirs.keys()
        self.assertGreater(len(common), 300)
        our_values = evaluate(HEADERS, {label: ours[label] for label in common})
        their_values = evaluate(SYSTEM, {label: theirs[label] for label in common})
        different = {n: (v, their_values[n]) for n, v in our_values.items() if v != their_values[n]}
        self.assertEqual(different, {})

    @unittest.skipUnless(HIP_VERSION == (6, 4), "the table has the numbers of 6.4")
    def test_tracers_know_each_call_by_the_installed_number(self):
        rows = [line.split("\t") for line in (ROOT / "lib/abi/entry_points.tsv").read_text().splitlines()]
        text = compile_with(SYSTEM, "-E", body="#include <hip/amd_detail/hip_prof_str.h>\n")
        theirs = dict(re.findall(r"HIP_API_ID_(_*hip\w+) = (\d+),", text))
        self.assertGreater(len(theirs), 400)
        self.assertEqual({row[0]: row[4] for row in rows if len(row) == 5}, theirs)

    @unittest.skipUnless(HIP_VERSION == (6, 4), "the table has the numbers of 6.4")
    def test_tracers_find_each_argument_where_the_installed_header_has_it(self):
        sys.path.insert(0, str(ROOT / "lib/abi"))
        import generate

        header = (SYSTEM[0] + "#include <hip/amd_detail/hip_prof_str.h>\n", SYSTEM[1])
        union = compile_with(header, "-E", "-P").split("struct hip_api_data_s {")[1].split("} args;")[0]
        installed = {name: re.findall(r"(\w+);", body)
                     for body, name in re.findall(r"struct \{(.*?)\} (\w+);", union, re.DOTALL)}
        table, prototypes = generate.read_table(), generate.read_prototypes()
        types = f'#include "{ROOT}/lib/tools/roctracer.h"\n'
        ours = {"size": "offsetof(struct roctracer_call, enter)"}
        theirs = {"size": "sizeof(hip_api_data_t) + 16"}
        for entry in table.values():
            base = generate.implementer(entry, table)
            if entry.tracer_id == "0" or base.kind != "call" or not installed.get(entry.name):
                continue
            layout = prototypes[base.name].traced_layout()
            types += f"typedef {layout} of_{entry.name};\n"
            members = re.findall(r"(\w+);", layout)
            for mine, other in zip(members, installed[entry.name], strict=True):
                label, path = f"{entry.name}.{other}", f"args.{entry.name}.{other}"
                ours[label] = (f"offsetof(struct roctracer_call, arguments) + offsetof(of_{entry.name}, {mine})"
                               f" + (sizeof(((of_{entry.name} *)0)->{mine}) << 16)")
                theirs[label] = f"offsetof(hip_api_data_t, {path}) + (sizeof(((hip_api_data_t *)0)->{path}) << 16)"
        self.assertGreater(len(ours), 1000)
        our_values = evaluate((OURS[0] + types, [*OURS[1], f"-I{ROOT}", "-D_GNU_SOURCE"]), ours)
        their_values = evaluate(header, theirs)
        self.assertEqual({n: (v, their_values[n]) for n, v in our_values.items() if v != their_values[n]}, {})


if __name__ == "__main__":
    unittest.main()
