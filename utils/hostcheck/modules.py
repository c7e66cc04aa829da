"""Compiles C kernels for the GPU dialects and runs them on the host, with the results kept in a cache."""

import hashlib
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

from corpus.lib.tools import LLVM_BIN

SUPPORT = Path(__file__).resolve().parents[2] / "test/sim/Inputs"
CLANG = str(LLVM_BIN / "clang")
COMMON = ["-w", "-ffp-contract=off", "-fno-strict-aliasing", "-fno-math-errno", "-fno-vectorize", f"-I{SUPPORT}"]
DIALECTS = {"amdgcn": ["--target=amdgcn-amd-amdhsa", "-nogpulib"],
            "nvptx": ["--target=nvptx64-nvidia-cuda", "-march=sm_75", "--cuda-feature=+ptx70", "-nogpulib"]}

# As in kernel.h.
GROUPS, OUT_WORDS, TALLY_WORDS, IN_WORDS = 2, 16, 16, 1024
PARAMS = ("2654435769", "11400714819323198485")


class Kernel(NamedTuple):
    name: str
    group_size: int
    expected: bytes


def out_words(group_size: int) -> int:
    return GROUPS * group_size * OUT_WORDS + TALLY_WORDS


def run(*command: str | Path, stdin: bytes | None = None) -> bytes:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True, timeout=120).stdout


def cached(path: Path, make: Callable[[Path], object]) -> Path:
    """Several runs may share the cache, so a file appears whole or not at all."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            make(Path(folder) / path.name)
            (Path(folder) / path.name).replace(path)
    return path


class Cache:
    def __init__(self, root: Path) -> None:
        support = b"".join((SUPPORT / name).read_bytes() for name in ("kernel.h", "host.c"))
        self.folder = root / hashlib.sha256(support).hexdigest()[:8]
        self.input = cached(self.folder / "in.bin", lambda path: path.write_bytes(Random(0).randbytes(4 * IN_WORDS)))
        self.host = cached(self.folder / "host",
                           lambda path: run(CLANG, "-O1", "-rdynamic", SUPPORT / "host.c", "-o", path))


class Module:
    def __init__(self, cache: Cache, text: str, level: str) -> None:
        self.cache, self.text, self.level = cache, text, level.split()
        self.folder = cache.folder / hashlib.sha256(text.encode()).hexdigest()[:12]
        self.source = cached(self.folder / "kernels.c", lambda path: path.write_text(text))

    def bitcode(self, dialect: str, waves: bool) -> Path:
        """Without `waves`, cross-lane operations go through local memory."""
        flags = self.level + ([] if waves else ["-DNO_WAVES"])
        command = [CLANG, *COMMON, *DIALECTS[dialect], *flags, "-c", "-emit-llvm", str(self.source), "-o"]
        return cached(self.folder / f"{dialect}{''.join(flags)}.bc", lambda path: run(*command, path))

    def kernels(self) -> list[Kernel]:
        launches = re.findall(r"^KERNEL\((\w+), (\d+)\)", self.text, re.MULTILINE)

        def run_on_host(path: Path) -> None:
            library = path.with_suffix(".so")
            run(CLANG, *COMMON, "-O0", "-shared", "-fPIC", "-fuse-ld=lld", self.source, "-lm", "-o", library)
            words = [word for launch in launches for word in launch]
            path.write_bytes(run(self.cache.host, library, *PARAMS, *words, stdin=self.cache.input.read_bytes()))

        with cached(self.folder / "expected.bin", run_on_host).open("rb") as results:
            return [Kernel(name, int(size), results.read(4 * out_words(int(size)))) for name, size in launches]
