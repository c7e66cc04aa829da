"""Compiles all that the GPU is to run, and says what should come back.  A case is as in the corpus's cases.jsonl."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from corpus.lib.judge import Judge
from corpus.lib.tools import Json, read_json_lines, run
from hostcheck import generator
from hostcheck.modules import DIALECTS, GROUPS, PARAMS, Cache, Module

from . import handmade, instructions, latency

PITFALLS = Path(__file__).resolve().parents[2] / "test/sim/Inputs/pitfalls.c"
USUAL: list[str] = []
SAFE, TIGHT, DIVERGENT = ["--wait-everywhere"], ["--max-registers", "24"], ["--all-divergent"]
AS_WRITTEN = ["--disable-pass", "balance-units"]  # which would turn the instruction under test into another


def launch(suite: str, name: str, file: str, kernel: str, size: int, groups: int, args: list[Json]) -> Json:
    return {"suite": suite, "name": name, "file": file, "kernel": kernel, "global": [size * groups], "local": [size],
            "offset": [0], "args": args, "expect": []}


@dataclass
class Preparer:
    heddle: Path
    target: str
    folder: Path

    def compile(self, source: Path, name: str, words: list[str]) -> str:
        if not (self.folder / name).exists():
            run(self.heddle, "compile", source, "-t", self.target, *words, "-o", self.folder / name)
        return name

    def assemble(self, name: str, kernels: list[handmade.Kernel]) -> str:
        with tempfile.NamedTemporaryFile("w", suffix=".hir") as source:
            source.write(handmade.module(kernels))
            source.flush()
            return self.compile(Path(source.name), name, [*AS_WRITTEN, "--disable-pass", "insert-hazards"])

    def corpus(self, corpus: Path) -> Iterator[Json]:
        cases = read_json_lines(corpus / "cases.jsonl")
        for suite, dialect, words in (("corpus, safe schedule", "nvptx", SAFE), ("corpus", "nvptx", USUAL),
                                      ("corpus in the amdgcn dialect", "amdgcn", USUAL)):
            for case in cases:
                if dialect in case["dialects"]:
                    name = f"{dialect}{''.join(words)}-{case['file']}.cubin"
                    yield case | {"suite": suite, "file": self.compile(corpus / dialect / case["file"], name, words)}

    def c_kernels(self, suite: str, module: Module, dialect: str, words: list[str]) -> Iterator[Json]:
        name = f"{module.folder.name}{dialect}{''.join(module.level + words)}"
        file = self.compile(module.bitcode(dialect, True), name + ".cubin", words)
        params = [{"bytes": int(value).to_bytes(size, "little").hex()} for value, size in zip(PARAMS, (4, 8))]
        for kernel in module.kernels():
            args = [{"buf": "00" * len(kernel.expected)}, {"buf": module.cache.input.read_bytes().hex()}, *params]
            case = launch(suite, f"{kernel.name} ({name})", file, kernel.name, kernel.group_size, GROUPS, args)
            yield case | {"expect": [{"arg": 0, "type": "i32", "hex": kernel.expected.hex()}]}

    def pitfalls(self, cache: Cache) -> Iterator[Json]:
        for words in (SAFE, USUAL, TIGHT, DIVERGENT, ["--disable-pass", "bar-prop"]):
            yield from self.c_kernels("pitfalls", Module(cache, PITFALLS.read_text(), "-O2"), "nvptx", words)

    def random_kernels(self, cache: Cache, count: int) -> Iterator[Json]:
        for batch in range(count // generator.BATCH):
            seeds = range(batch * generator.BATCH, (batch + 1) * generator.BATCH)
            module = Module(cache, generator.module(seeds), generator.level(batch))
            for words in (USUAL, (SAFE, TIGHT, DIVERGENT)[batch % 3]):
                yield from self.c_kernels("random kernels", module, list(DIALECTS)[batch % 2], words)

    def instructions(self) -> Iterator[Json]:
        """Here the simulator says what should come back."""
        lines = instructions.instruction_lines()
        kernels = [instructions.instruction_kernel(i, line) for i, line in enumerate(lines)]
        file = self.assemble("instructions.cubin", kernels)
        for line, k in zip(lines, kernels):
            args = [{"buf": "00" * k.stride * handmade.LANES}, {"buf": instructions.operands().hex()}]
            case = launch("instructions", line, file, k.name, handmade.LANES, 1, args)
            with tempfile.TemporaryDirectory() as scratch:
                judge = Judge(str(self.heddle), self.target, [], 0)
                subprocess.run(judge.command(case, self.folder / file, Path(scratch)), check=True)
                yield case | {"simulated": instructions.results_of(Path(scratch, "out/arg0.bin").read_bytes())}

    def latencies(self) -> Iterator[Json]:
        pairs = latency.pairs()
        bare = handmade.module([]) + "".join(latency.bare_kernel(i, pair) for i, pair in enumerate(pairs))
        listing = run(self.heddle, "compile", "-", "-t", self.target, *AS_WRITTEN, "-S", "-o", "-", stdin=bare)
        allowed = dict(re.findall(r"kernel (pair\d+) .*?:S(\d+)\]", listing, re.DOTALL))
        for i, pair in enumerate(pairs):
            k = latency.kernel(i, pair)
            file = self.assemble(f"{k.name}.cubin", [k])
            for threads in latency.THREADS:
                name = f"{pair.kind}: {pair.first_name}, {pair.second_name}; {threads} threads"
                args: list[Json] = [{"zeros": k.stride * threads}, {"null": True}]
                yield launch("latencies", name, file, k.name, threads, 1, args) | {"stall": int(allowed[k.name])}
