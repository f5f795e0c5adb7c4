"""Installs Aquila outside the checkout, moves the tree, and uses it in each way that a user can."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD, EXAMPLE, HIPCC, HIP_MAJOR, MODULE, ROCM_FOLDER, STOCK, TARGET = (
    os.environ[name] for name in
    "BUILD EXAMPLE HIPCC HIP_MAJOR MODULE ROCM_FOLDER STOCK_LIBRARY TARGET".split()
)
ABIS = os.environ["ABIS"].split()
CC = shlex.split(os.environ["CC"])
DEVICE = [] if os.environ.get("TEST_ON_GPU") else [f"--sim={TARGET}"]


def attempt(*command, cwd=None, **settings):
    """Keyword arguments are environment variables. Meson's library path would hide mistakes."""
    environment = {**os.environ, "LD_LIBRARY_PATH": "", "AQUILA_ANNOUNCE": "1", **settings}
    return subprocess.run(
        [str(word) for word in command], cwd=cwd, env=environment, stdin=subprocess.DEVNULL,
        capture_output=True, text=True, errors="replace", timeout=900, check=False,
    )


def run(*command, **settings):
    result = attempt(*command, **settings)
    if result.returncode != 0:
        raise AssertionError(f"{command} gave {result.returncode}:\n{result.stdout}{result.stderr}")
    return result


class Uses:
    """A subclass's `install` returns a prefix, and `static_abi` is that of its libaquila.a."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name).resolve()
        cls.prefix = cls.install().rename(cls.folder / "a new place")
        cls.libdir = next(cls.prefix.rglob("libaquila.a")).parent
        cls.aquila_run = cls.prefix / "bin/aquila-run"
        # hipcc hands its arguments to a shell, unquoted.
        cls.plain_prefix = cls.folder / "copied"
        shutil.copytree(cls.prefix, cls.plain_prefix)

    def expect_pass(self, runtime, options, *command):
        """Also checks which file the runtime came from, and that the result needs kernels."""
        result = run(self.aquila_run, *DEVICE, *options, *command)
        self.assertTrue(result.stdout.endswith("PASS\n"), result.stdout)
        sources = set(re.findall(r"^aquila: version .* from (.*?); process", result.stderr, re.M))
        self.assertEqual({Path(source).resolve() for source in sources}, {runtime})
        if DEVICE:
            skipped = attempt(self.aquila_run, *DEVICE, "--null", *options, *command)
            self.assertTrue(skipped.stdout.endswith("FAIL\n"), skipped.stdout + skipped.stderr)
        return result

    def test_the_tree_has_its_parts_and_shadows_nothing(self):
        for path in ("bin/aquila-info", "include/aquila/hip.h", "include/aquila/hip/graph.h",
                     "share/man/man1/aquila-info.1", "share/man/man1/aquila-run.1"):
            self.assertTrue((self.prefix / path).is_file(), path)
        self.assertEqual(
            {str(path.relative_to(self.libdir)) for path in self.prefix.rglob("libamdhip64*")},
            {f"aquila/libamdhip64.so.{abi}" for abi in ABIS},
        )
        info = run(self.aquila_run, *DEVICE, self.prefix / "bin/aquila-info")
        self.assertIn(f"target: {TARGET}", info.stdout)

    def test_the_archive_has_the_drop_ins_names_and_no_others(self):
        def names(*arguments):
            lines = run("nm", "--defined-only", *arguments).stdout.splitlines()
            rows = (line.split() for line in lines)
            return {row[2].split("@")[0] for row in rows if len(row) == 3 and row[1] != "A"}

        archive = names("--extern-only", self.libdir / "libaquila.a")
        self.assertGreater(len(archive), 400)
        self.assertEqual(archive, names("-D", self.libdir / f"aquila/libamdhip64.so.{self.static_abi}"))

    def test_an_unmodified_program_through_aquila_run(self):
        self.expect_pass(self.libdir / f"aquila/libamdhip64.so.{HIP_MAJOR}", [], EXAMPLE)

    def compile_example(self):
        code = self.folder / "streams.o"
        if not code.exists():
            run(HIPCC, "-std=c++17", "-O1", "-fPIC", f"--offload-arch={TARGET}", "-c",
                ROOT / "examples/streams.hip", "-o", code)
        return code

    def test_aquila_run_wins_over_rpath_in_a_child(self):
        program = self.folder / "pinned"
        run(*CC, self.compile_example(), STOCK, "-Wl,--disable-new-dtags",
            f"-Wl,-rpath,{Path(STOCK).resolve().parent}", "-o", program)
        self.assertIn("(RPATH)", run("readelf", "-d", program).stdout)
        drop_in = self.libdir / f"aquila/libamdhip64.so.{HIP_MAJOR}"
        self.expect_pass(drop_in, [], "sh", "-c", '"$0"; exit $?', program)

    def test_a_program_relinked_against_the_drop_in(self):
        program = self.folder / "relinked"
        drop_in = self.libdir / f"aquila/libamdhip64.so.{HIP_MAJOR}"
        run(*CC, self.compile_example(), drop_in, f"-Wl,-rpath,{drop_in.parent}", "-o", program)
        self.expect_pass(drop_in, ["--stock"], program)

    def pkg_config(self):
        path = str(self.libdir / "pkgconfig")
        return shlex.split(run("pkg-config", "--cflags", "--libs", "aquila", PKG_CONFIG_PATH=path).stdout)

    def test_a_c_program_through_pkg_config(self):
        program = self.folder / "embedded"
        run(*CC, "-std=c11", "-Wall", "-Wextra", "-Werror", ROOT / "examples/embedded.c",
            *self.pkg_config(), "-o", program)
        self.assertNotRegex(run("readelf", "-d", program).stdout, r"amdhip|stdc\+\+")
        self.expect_pass(program, ["--stock"], program, MODULE)
        # A library that is opened later needs these, though the program calls few of them.
        exported = set(run("nm", "-D", "--defined-only", "-j", program).stdout.split())
        archive = run("nm", "-g", "--defined-only", self.libdir / "libaquila.a").stdout
        self.assertEqual(set(re.findall(r" T (\w+)", archive)) - exported, set())

    def test_a_late_module_gets_its_own_abi(self):
        (self.folder / "module.c").write_text(
            "int hipRuntimeGetVersion(int *);\n"
            "int abi(void) { int version = 0; hipRuntimeGetVersion(&version); return version / 10000000; }\n"
        )
        modules = [self.folder / f"module{abi}.so" for abi in ABIS]
        for module in modules:
            run(*CC, "-shared", "-fPIC", self.folder / "module.c",
                self.libdir / f"aquila/libamdhip64.so.{module.stem[-1]}", "-o", module)
        script = "import ctypes, sys; print(*(ctypes.CDLL(path).abi() for path in sys.argv[1:]))"
        self.assertEqual(run(self.aquila_run, "python3", "-c", script, *modules).stdout.split(), ABIS)

    def test_a_hip_program_through_cmake_beside_a_shared_rocrand(self):
        if self.static_abi != HIP_MAJOR:
            self.skipTest(f"libaquila.a has ABI {self.static_abi}, and this HIP has {HIP_MAJOR}")
        if os.environ["HAS_ROCRAND"] != "true" or not shutil.which("cmake"):
            self.skipTest("needs rocRAND and CMake")
        source = shutil.copytree(HERE / "cmake", self.folder / "cmake")
        run("cmake", "-G", "Ninja", "-S", source, "-B", source / "build",
            f"-DCMAKE_PREFIX_PATH={self.plain_prefix};{ROCM_FOLDER}", f"-DCMAKE_CXX_COMPILER={HIPCC}",
            f"-DCMAKE_CXX_FLAGS=--offload-arch={TARGET} -O1")
        run("cmake", "--build", source / "build")
        program = source / "build/random"
        self.assertNotIn("amdhip", run("readelf", "-d", program).stdout)
        if not DEVICE and re.search(r"librocrand\S*: it has no code", attempt(program).stderr):
            self.skipTest("this build of rocRAND has no code for the GPU")
        result = self.expect_pass(program, ["--stock"], program)
        self.assertIn("is loaded beside Aquila, which gets the calls", result.stderr)

        bindings = run(self.aquila_run, *DEVICE, "--stock", "env", "LD_BIND_NOW=1",
                       "LD_DEBUG=bindings", program).stderr
        providers = re.findall(r"librocrand\S* \[0\] to (\S+) \[0\]: normal symbol `_*hip", bindings)
        self.assertEqual(set(providers), {str(program)})
        self.assertNotIn("beside", self.expect_pass(program, [], program).stderr)


class Installed(Uses, unittest.TestCase):
    static_abi = os.environ["STATIC_ABI"]

    @classmethod
    def install(cls):
        run("meson", "install", "--no-rebuild", "-C", BUILD, DESTDIR=str(cls.folder / "staged"))
        return cls.folder / "staged" / os.environ["PREFIX"].lstrip("/")


class FromSource(Uses):
    """A subclass's `fetch` returns the sources, and `wrap` tells Meson where they are."""

    static_abi = HIP_MAJOR

    @classmethod
    def install(cls):
        if not (ROOT / ".git").exists():
            raise unittest.SkipTest("needs a Git checkout, and tests its HEAD")
        source, build, prefix = cls.fetch(), cls.folder / "build", cls.folder / "prefix"
        run("meson", "setup", f"--prefix={prefix}", f"-Dstatic_abi={HIP_MAJOR}", "-Dtests=disabled",
            f"-Drocm_path={ROCM_FOLDER}", build, source)
        run("meson", "install", "-C", build)
        shutil.rmtree(source)
        shutil.rmtree(build)
        return prefix

    def test_as_a_meson_subproject(self):
        source = shutil.copytree(HERE / "superproject", self.folder / "superproject")
        shutil.copy(ROOT / "examples/embedded.c", source)
        (source / "subprojects").mkdir()
        (source / "subprojects/aquila.wrap").write_text(
            self.wrap() + "[provide]\ndependency_names = aquila\nprogram_names = aquila-run\n"
        )
        build = source / "build"
        run("meson", "setup", "--force-fallback-for=aquila", f"-Daquila:rocm_path={ROCM_FOLDER}", build, source)
        run("ninja", "-C", build)
        self.assertEqual(run("meson", "introspect", "--tests", build).stdout.strip(), "[]")
        self.aquila_run = next(build.glob("subprojects/*/tools/aquila-run"))
        self.expect_pass(build / "embedded", ["--stock"], build / "embedded", MODULE)


class FromArchive(FromSource, unittest.TestCase):
    @classmethod
    def fetch(cls):
        run("meson", "dist", "-C", BUILD, "--no-tests", "--allow-dirty", "--formats=gztar")
        newest = max(Path(BUILD, "meson-dist").glob("aquila-*.tar.gz"), key=os.path.getmtime)
        cls.archive = Path(shutil.copy(newest, cls.folder))
        cls.release = cls.archive.name.removesuffix(".tar.gz")
        run("tar", "-xf", cls.archive, "-C", cls.folder)
        return cls.folder / cls.release

    def wrap(self):
        return (
            f"[wrap-file]\ndirectory = {self.release}\nsource_url = {self.archive.as_uri()}\n"
            f"source_filename = {self.archive.name}\n"
            f"source_hash = {hashlib.sha256(self.archive.read_bytes()).hexdigest()}\n"
        )


class FromGit(FromSource, unittest.TestCase):
    @classmethod
    def fetch(cls):
        run("git", "clone", "--quiet", ROOT.as_uri(), cls.folder / "clone")
        return cls.folder / "clone"

    def wrap(self):
        return f"[wrap-git]\nurl = {ROOT.as_uri()}\nrevision = HEAD\n"


if __name__ == "__main__":
    unittest.main(verbosity=2)
