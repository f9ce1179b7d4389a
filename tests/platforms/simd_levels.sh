#!/usr/bin/env bash
# simd_levels.sh PROGRAM checks the recorded digests at each level of SIMD that this processor has, and
# the choice of level on older ones, which qemu-user plays. There a stray instruction would be fatal.
set -euo pipefail
program=$1

# level_of COMMAND...
level_of() { "$@" info --backend serial 2>/dev/null | sed -n 's/^SIMD *//p'; }

own=$(level_of "$program")
for level in baseline avx2 avx512; do
  [ "$(ISOKERN_SIMD=$level level_of "$program")" = $level ]
  ISOKERN_SIMD=$level "$program" validate --backend openmp >/dev/null
  echo "ok: $level"
  [ $level != "$own" ] || break
done

if said=$(ISOKERN_SIMD=sse "$program" info --backend serial 2>&1); then exit 1; fi
[[ $said == *"ISOKERN_SIMD is 'sse', expected"* ]]

[ "$(level_of qemu-x86_64 -cpu Haswell "$program")" = avx2 ]
[ "$(ISOKERN_SIMD=avx512 level_of qemu-x86_64 -cpu SandyBridge "$program")" = baseline ]
qemu-x86_64 -cpu qemu64 "$program" validate --backend serial >/dev/null
echo "ok: a processor with SSE2 alone"

# At the baseline each fma is a call. A level's copy of a kernel that reaches one was not inlined whole.
objdump --disassemble --no-show-raw-insn "$program" | awk '
  /^[0-9a-f]+ </ { name = substr($2, 1, length($2) - 1); if (name ~ /with_avx2/) copies++ }
  $2 == "call" && $4 ~ /^<fmaf?@plt>$/ { slow[name] = 1; if (name ~ /with_avx/) caller[name] = name }
  $2 == "call" && name ~ /with_avx/ { caller[$4] = name }
  END {
    for (callee in caller) if (callee in slow) { print caller[callee], "calls", callee; failed = 1 }
    exit failed || copies == 0
  }' | c++filt
