"""aquila-run changes nothing but the HIP library. The same program without it is the oracle."""

import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

from harness import HIP_MAJOR, RUN, SIM, TestCase, run

HERE = Path(__file__).resolve().parent
CC = [*shlex.split(os.environ["CC"]), "-D_GNU_SOURCE", "-Wl,--no-as-needed"]
# A program that loads a sanitized Aquila needs the sanitizer too.
SANITIZE = os.environ["SANITIZE"].split()
HIDER, OPENER, STACKS = (os.environ[name] for name in ("HIDER", "OPENER", "STACKS"))
HIP = f"libamdhip64.so.{HIP_MAJOR}"
ROCR = "libhsa-runtime64.so.1"
DROP_IN = Path(RUN).resolve().parent / HIP
RPATH = "-Wl,--disable-new-dtags,-rpath,"
RUNPATH = "-Wl,--enable-new-dtags,-rpath,"
MIB = 1 << 20


def without_version(name):
    return name.rstrip(".0123456789")


class Loader(TestCase):
    def succeed(self, *command, **settings):
        result = run(*command, **settings)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}{result.stderr}")
        return result.stdout

    def build(self, name, source, *flags):
        """`source` is a file, or the text of one."""
        output = self.folder.resolve() / name
        output.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, str):
            text, source = source, self.folder / "source.c"
            source.write_text(text)
        self.succeed(*CC, source, *flags, "-pthread", "-ldl", "-o", output)
        return output

    def library(self, name, source, *flags):
        return self.build(name, source, "-shared", "-fPIC", *flags)


class ThreadLocalStorage(Loader):
    # It touches the TLS in two threads, and prints what a restart could change.
    PROGRAM = r"""
        #include <pthread.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/auxv.h>
        #include <sys/prctl.h>
        void *touch(void *);
        int main(int count, char **words) {
            char name[16];
            pthread_t thread;
            if (touch(0) || pthread_create(&thread, 0, touch, 0) || pthread_join(thread, 0))
                return 1;
            prctl(PR_GET_NAME, name);
            for (int i = 0; i < count; i++)
                printf("[%s]", words[i]);
            printf("\n%s %s %d\n", name, (char *)getauxval(AT_EXECFN), getchar());
            fflush(stdout);
            return getenv("THEN") && system(getenv("THEN"));
        }"""

    def with_tls(self, name, size):
        return self.library(name, f"""
            #include <unistd.h>
            static __thread volatile char block[{size}] __attribute__((tls_model("initial-exec")));
            void *touch(void *none) {{ return block[0]++ + block[{size} - 1]++ ? (void *)1 : none; }}
            __attribute__((constructor)) static void greet(void) {{ (void)!write(1, "+", 1); }}""")

    def expect_same(self, *command, **settings):
        command = ["sh", "-c", 'echo input | "$@"', "sh", *command]
        self.assertEqual(self.succeed(RUN, *command, **settings), self.succeed(*command, **settings))

    def expect_whole_stacks(self, *command):
        taken = self.succeed(RUN, *command, THEN=shlex.quote(STACKS)).split()[-1]
        self.assertLess(int(taken) - int(self.succeed(STACKS)), 4096)

    def test_threads_keep_their_stacks(self):
        self.expect_whole_stacks(STACKS)
        self.expect_whole_stacks(RUN, RUN, STACKS)

    def test_openmp_with_small_stacks(self):
        source = "int main(void) { int n = 0;\n#pragma omp parallel num_threads(3) reduction(+:n)\nn++; return n != 3; }"
        self.succeed(RUN, self.build("openmp", source, "-fopenmp"), OMP_STACKSIZE="1M")

    @unittest.skipUnless(shutil.which("java"), "needs java")
    def test_java(self):
        self.succeed(RUN, "env", "-C", self.folder, "java", "-version")

    def test_large_tls_loads_and_the_program_notices_nothing(self):
        program = self.build("a program", self.PROGRAM, self.with_tls("liblarge.so", 2 * MIB))
        self.expect_same(program, "", "a b", "x" * 100000, "")
        self.expect_same("bash", "-c", 'exec -a another "$0" word', program)
        self.expect_same("env", "-C", self.folder, "./a program")
        self.expect_same("env", "-u", "GLIBC_TUNABLES", program)
        self.expect_same("env", "GLIBC_TUNABLES=glibc.malloc.perturb=1", program, THEN="printenv GLIBC_TUNABLES")

    def test_the_interpreter_of_a_script_may_have_large_tls(self):
        interpreter = self.build("interpreter", self.PROGRAM, self.with_tls("liblarge.so", 2 * MIB))
        script = self.folder / "script"
        for option in ("", " -x y"):
            script.write_text(f"#!{interpreter}{option}\n")
            script.chmod(0o755)
            self.expect_same(script, "word", script)

    def test_the_loader_may_be_run_as_a_command(self):
        self.with_tls("liblarge.so", 2 * MIB)
        program = self.build("program", self.PROGRAM, f"-L{self.folder}", "-llarge")
        loader = re.search(r"interpreter: (.*)\]", self.succeed("readelf", "-l", program, LC_ALL="C"))[1]
        command = ["sh", "-c", '"$@" </dev/null', "sh", loader, "--library-path", self.folder, program, "word"]
        self.assertEqual(self.succeed(RUN, *command).split("\n")[0], f"+[{program}][word]")

    def test_tls_adds_up_over_libraries_and_preloads(self):
        libraries = [self.with_tls(f"lib{i}.so", size) for i, size in enumerate((2000, MIB, 2000, 2000, MIB))]
        program = self.build("program", self.PROGRAM, *libraries[1:])
        self.expect_same("env", f"LD_PRELOAD={libraries[0]}", program)

    def test_a_child_does_not_pay_for_its_parents_tls(self):
        program = self.build("program", self.PROGRAM, self.with_tls("liblarge.so", 2 * MIB))
        self.expect_whole_stacks("sh", "-c", '"$0" </dev/null', program)

    def test_dlopen_keeps_the_surplus_that_it_had(self):
        for first in (2000, 2 * MIB):
            program = self.build("program", HERE / "opener.c", self.with_tls("libfirst.so", first))
            for late, tunables in ((1500, ""), (50000, "glibc.rtld.optional_static_tls=0xc350")):
                command = [program, self.with_tls("liblate.so", late)]
                for launcher in ([], [RUN]):
                    self.assertRegex(self.succeed(*launcher, *command, GLIBC_TUNABLES=tunables), r"^\+\+mapped")

    def test_many_libraries_with_tls_before_and_after_the_start(self):
        first = self.library("lib0.so", "static __thread int n; __attribute__((constructor)) void f(void) { n++; }",
                             "-Wl,-Bsymbolic")
        libraries = [shutil.copy(first, self.folder / f"lib{i}.so") for i in range(1, 60)]
        program = self.build("program", HERE / "opener.c", *libraries[:20])
        self.assertIn("lib59.so", self.succeed(RUN, program, *libraries[20:]))

    def test_hip_is_replaced_after_a_restart(self):
        program = self.build("program", HERE / "opener.c", *SANITIZE, os.environ["STOCK_LIBRARY"],
                             self.with_tls("liblarge.so", 2 * MIB))
        self.assertIn(f"+named {DROP_IN}\nread aaa\n", self.succeed(*SIM, program, "--name", "--use"))


class OwnRocr(Loader):
    """Each test lays out a private ROCm: copies of the system's ROCr and libdrm, and a HIP that
    does nothing but need them."""

    def setUp(self):
        super().setUp()
        self.opener = shutil.copy(OPENER, self.folder)
        found = self.succeed("ldd", os.environ["STOCK_LIBRARY"])
        self.system = dict(re.findall(r"(lib(?:hsa|drm|rocprofiler)\S+) => (\S+)", found))

    def system_rocr(self):
        """The one that the loader finds by itself."""
        found = re.search(r"^mapped (.*/libhsa-runtime64.*)", self.succeed(self.opener, ROCR), re.M)
        if not found:
            self.skipTest("ROCr is not in the loader's cache")
        return Path(found[1])

    def copy_rocr(self, folder, rename=lambda name: name, sonames=True):
        """A new name is no longer than the old, so that it can be written over it."""
        folder = self.folder / folder
        folder.mkdir(parents=True, exist_ok=True)
        for own_name, path in self.system.items():
            data = Path(path).read_bytes()
            for name in self.system:
                if sonames or name != own_name:
                    data = data.replace(name.encode() + b"\0", rename(name).encode().ljust(len(name) + 1, b"\0"))
            (folder / rename(own_name)).write_bytes(data)
        return folder / rename(ROCR)

    def private_hip(self, name, rocr, *flags):
        """With a RUNPATH it names all that ROCr needs, since the copies have none of their own."""
        needed = sorted(rocr.parent.glob("lib[hd]*")) if any(RUNPATH in flag for flag in flags) else [rocr]
        return self.library(name, "", f"-Wl,-soname,{HIP}", *needed, *flags)

    def rocm_of(self, output):
        files = {Path(path) for path in re.findall(r"^mapped (.*)", output, re.M)}
        self.assertNotIn("failed", output)
        return sorted(path for path in files if re.match("lib(hsa|drm|rocm_sysdeps)", path.name))

    def expect_own(self, folder, *command, **settings):
        """The program has the same ROCr and libdrm as without aquila-run, and Aquila works on them."""
        theirs = self.rocm_of(self.succeed(*command, **settings))
        self.assertEqual({path.parent for path in theirs if "runtime" in path.name}, {folder.resolve()})
        ours = self.succeed(RUN, *command, "--name", **settings)
        self.assertEqual(self.rocm_of(ours), theirs)
        self.assertIn(f"named {DROP_IN}\n", ours)
        if not os.environ.get("TEST_ON_GPU"):
            simulated = self.succeed(*SIM, *command, "--use", **settings)
            self.assertEqual(self.rocm_of(simulated), theirs)
            self.assertIn("read aaa\n", simulated)

    def test_the_runpath_of_the_replaced_library(self):
        rocr = self.copy_rocr("rocm/deps")
        hip = self.private_hip(f"rocm/lib/{HIP}", rocr, RUNPATH + "/nowhere:${ORIGIN}/../deps")
        linked = self.build("linked", HERE / "opener.c", *SANITIZE, hip, f"{RUNPATH}{hip.parent}")
        self.expect_own(rocr.parent, linked)
        self.expect_own(rocr.parent, self.opener, hip)
        # A sanitizer wraps dlopen, and so changes what $ORIGIN means.
        if not SANITIZE:
            self.expect_own(rocr.parent, self.opener, "$ORIGIN/rocm/lib/" + HIP)
        self.expect_own(rocr.parent, self.opener, HIP, LD_LIBRARY_PATH=str(hip.parent))

    def test_the_rpath_of_the_replaced_library_serves_rocr_too(self):
        rocr = self.copy_rocr("conda")
        self.expect_own(rocr.parent, self.opener, self.private_hip(f"conda/{HIP}", rocr, RPATH + "$ORIGIN"))

    def test_the_rpath_of_what_needs_hip(self):
        rocr = self.copy_rocr("rocm")
        hip = self.private_hip(f"rocm/{HIP}", rocr)
        self.expect_own(rocr.parent, self.opener, self.library("libuser.so", "", hip, RPATH + "$ORIGIN/rocm"))
        self.expect_own(rocr.parent, self.build("linked", HERE / "opener.c", *SANITIZE, hip, RPATH + "$ORIGIN/rocm"))

    def test_ld_library_path_comes_between_rpath_and_runpath(self):
        rocr, other = self.copy_rocr("rocm"), self.copy_rocr("other")
        for flag, winner in ((RPATH, rocr), (RUNPATH, other)):
            hip = self.private_hip(f"rocm/{HIP}", rocr, flag + "$ORIGIN")
            self.expect_own(winner.parent, self.opener, hip, LD_LIBRARY_PATH=f"/nowhere:{other.parent}")

    def test_a_rocr_that_stock_would_not_find_is_not_taken(self):
        hip = self.private_hip(f"rocm/{HIP}", self.copy_rocr("rocm"))
        self.expect_own(self.system_rocr().parent, self.opener, hip)

    def test_the_rocr_that_aquila_was_built_for_serves_only_without_stock(self):
        built_for = self.copy_rocr("vendor")
        self.private_hip("aquila/libamdhip64.so.99", built_for, f"{RUNPATH}{built_for.parent}",
                         "-Wl,-soname,libamdhip64.so.99")
        for name in ("aquila-run", "libaquila-audit.so"):
            shutil.copy(Path(RUN).with_name(name), self.folder / "aquila")
        stock = self.library("libamdhip64.so.99", "", self.system_rocr())
        for hip, rocr in ((stock.name, built_for.resolve()), (stock, self.system_rocr())):
            files = self.rocm_of(self.succeed(self.folder / "aquila/aquila-run", self.opener, hip))
            self.assertEqual([path for path in files if "runtime" in path.name], [rocr])

    def wheel(self, sonames=True):
        """As PyTorch's: files without versions, and two libraries that need ROCr. It returns those."""
        rocr = self.copy_rocr("torch", without_version)
        hip = self.library("torch/libamdhip64.so", "", "-Wl,-soname,libamdhip64.so", rocr, RPATH + "$ORIGIN")
        torch = self.library("torch/libtorch.so", "", hip, RPATH + "$ORIGIN")
        source = "int hsa_init(void); int start(void) { return hsa_init(); }"
        rccl = self.library("torch/librccl.so", source, rocr, RPATH + "$ORIGIN")
        self.private_hip("torch/libamdhip64.so", rocr, RPATH + "$ORIGIN")
        self.copy_rocr("torch", without_version, sonames)
        return torch, rccl

    def test_a_wheel_with_bare_names(self):
        for sonames in (True, False):
            torch, rccl = self.wheel(sonames)
            self.expect_own(torch.parent, self.opener, torch)
            self.expect_own(torch.parent, self.opener, rccl, torch)
            self.expect_own(torch.parent, self.opener, torch, rccl, torch)

    def test_a_wheel_with_hashed_names(self):
        renamed = {ROCR: "libhsa-runtime64-a.so"}
        rocr = self.copy_rocr("libs", lambda name: renamed.get(name, name))
        self.expect_own(rocr.parent, self.opener, self.private_hip("libs/libamdhip64-0a1b.so", rocr, RPATH + "$ORIGIN"))

    def test_libraries_that_were_opened_by_path_beforehand(self):
        # TheRock's Python packages do that.
        torch, _ = self.wheel()
        rocr = torch.with_name("libhsa-runtime64.so")
        hip = self.private_hip(f"elsewhere/{HIP}", rocr)
        order = ("libdrm.so", "libdrm_amdgpu.so", "libhsakmt.so", rocr.name)
        first = [torch.with_name(name) for name in order if torch.with_name(name).exists()]
        self.expect_own(torch.parent, self.opener, *first, hip)

    def test_a_machine_without_rocm(self):
        torch, rccl = self.wheel()
        # Without aquila-run, nothing else makes room for a sanitizer's TLS beside an auditor.
        settings = {"OWN_FOLDER": self.folder.name, "GLIBC_TUNABLES": f"glibc.rtld.optional_static_tls={MIB}"}
        for auditors in ("$0:$LD_AUDIT", "$LD_AUDIT:$0"):
            hidden = ["sh", "-c", f'LD_AUDIT={auditors} exec "$@"', HIDER]
            self.assertIn("failed", self.succeed(*hidden, self.opener, ROCR, **settings))
            self.expect_own(torch.parent, *hidden, self.opener, rccl, torch, **settings)
            self.expect_own(torch.parent, *hidden, self.opener, torch, **settings)

    def test_a_bare_name_with_no_file_means_the_hip_that_is_loaded(self):
        # TheRock's packages open HIP by its path, and vLLM then asks for it by that name.
        rocr = self.copy_rocr("sdk")
        hip = self.library("sdk/libamdhip64.so.7", "", "-Wl,-soname,libamdhip64.so.7", rocr, RPATH + "$ORIGIN")
        hidden = ["sh", "-c", 'LD_AUDIT=$0:$LD_AUDIT exec "$@"', HIDER]
        output = self.succeed(RUN, *hidden, self.opener, hip, "libamdhip64.so", "--name", OWN_FOLDER=self.folder.name,
                              GLIBC_TUNABLES=f"glibc.rtld.optional_static_tls={MIB}")
        self.assertRegex(output, r"^named .*/libamdhip64\.so\.7\n")

    def test_never_a_second_rocr(self):
        torch, rccl = self.wheel()
        own, system = torch.with_name("libhsa-runtime64.so"), self.system_rocr()
        for steps, only in (
            ([torch, ROCR, system], own),
            ([HIP, rccl, torch, own], system),
            ([ROCR, torch, rccl], system),
        ):
            files = self.rocm_of(self.succeed(RUN, self.opener, *steps))
            self.assertEqual([path for path in files if "runtime" in path.name], [only], steps)

    def test_a_failed_load_leaves_nothing_behind(self):
        torch, _ = self.wheel()
        broken = self.library("torch/libbroken.so", "extern int absent; int *use = &absent;", torch, RPATH + "$ORIGIN")
        output = self.succeed(RUN, self.opener, broken, broken, torch, "--name")
        self.assertRegex(output, rf"^(failed .*absent\n){{2}}named {re.escape(str(DROP_IN))}\n")

    def test_a_second_name_for_hip_with_symbol_versions(self):
        versions = self.folder / "versions"
        versions.write_text("hip_4.2 { hipMalloc; };")
        hip = self.library(f"libamdhip64-0a1b.so.{HIP_MAJOR}", "void hipMalloc(void) {}",
                           f"-Wl,-soname,libamdhip64-0a1b.so.{HIP_MAJOR},--version-script={versions}")
        user = self.library("libuser.so", "void hipMalloc(void); void (*use)(void) = hipMalloc;", hip, RPATH + "$ORIGIN")
        self.assertIn(f"named {DROP_IN}\n", self.succeed(RUN, self.opener, HIP, user, "--name"))


if __name__ == "__main__":
    unittest.main()
