#!/bin/bash
# nvdisasm agrees with heddle's cubins and listings. EVERY=1 takes all modules.
set -euo pipefail
if ! command -v nvdisasm > /dev/null; then
    echo "Skipped: nvdisasm is not on PATH. Debian lacks it; .ci/run takes it from conda-forge."
    exit
fi
check() { "$(dirname "$0")/nvdisasm.py" -t sm_75 -t sm_80 -t sm_86 -t sm_89 -t sm_90 "$@"; }
check --every "${EVERY:-130}" "$CORPUS"/nvptx/piglit*.bc
check --every "${EVERY:-24}" "$CORPUS"/nvptx/{darktable,hashcat}*.bc
