"""Runs the cases of simulated-hazards.test."""

import re
import subprocess
import sys
from pathlib import Path

KERNEL = """hir 1
target {target}
kernel k stage=final abi=8 local_bytes=4 private_bytes=16 {{
  param value size=4
entry:
{code}
s_endpgm
}}
"""


def complaint(target: str, code: str, cure: bool) -> str:
    path = Path(sys.argv[2] + ".hir")
    path.write_text(KERNEL.format(target=target, code=code.replace(";", "\n")))
    if cure:
        path.write_bytes(subprocess.check_output(["heddle", "opt", path, "-p", "insert-hazards"]))
    command = ["heddle", "run", str(path), "-t", *target.replace("wave64", "--wave64").split(), "--local", "1", "u32:0"]
    return subprocess.run(command, capture_output=True, text=True).stderr


cases = re.findall(r"^case (.*) (\S+): (.*)\n((?:  .*\n)+)", Path(sys.argv[1]).read_text(), re.M)
assert cases
for target, rule, pattern, fillers in cases:
    for kind, filler in re.findall(r"(short|enough):(.*)", fillers):
        code = pattern.replace("...", filler)
        said = complaint(target, code, False)
        assert "hazard" in said and rule in said if kind == "short" else not said, (code, said)
        if kind == "short":
            said = complaint(target, code, True)
            assert not said, (code, said)
