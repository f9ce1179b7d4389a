#!/usr/bin/env bash
# simd_levels.sh BUILD checks the recorded digests at each level of SIMD that this processor has, the
# choice of level on older ones, which qemu-user plays, and which code holds which instructions.
set -euo pipefail
build=$1
program=$build/bin/isokern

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
[ "$(level_of qemu-x86_64 -cpu qemu64 "$program")" = baseline ]

# A level's instructions are only in its own objects, and in the kernels' copies for it.
mapfile -t libraries < <(find "$build"/{core,algorithms,runtime,io} -name 'libisokern_*.a')
objdump --disassemble --no-show-raw-insn "${libraries[@]}" | awk '
  /file format/ { of_level = $1 ~ /_avx(2|512)\.o:/ }
  /^[0-9a-f]+ </ { name = $2 }
  $2 ~ /^(v[a-z0-9]+|sh[lr]x|andn|popcnt|lzcnt)$/ { if (of_level || name ~ /with_avx/) own++; else stray[name] = 1 }
  END { for (name in stray) { print name, "needs more than the baseline"; failed = 1 }; exit failed || own == 0 }' |
  c++filt

# Nothing else can reach those of an object than the names of its level.
for level in avx2 avx512; do
  names=$(find "$build/algorithms" -name "isokern_*_$level.o" -exec nm --defined-only --extern-only -j -C {} \;)
  [ -n "$names" ]
  if grep -v "::$level::" <<<"$names"; then exit 1; fi
done

# At the baseline each fma is a call. A level's copy of a kernel that reaches one was not inlined whole.
objdump --disassemble --no-show-raw-insn "$program" | awk '
  /^[0-9a-f]+ </ { name = substr($2, 1, length($2) - 1); if (name ~ /with_avx2/) copies++ }
  $2 == "call" && $4 ~ /^<fmaf?@plt>$/ { slow[name] = 1; if (name ~ /with_avx/) caller[name] = name }
  $2 == "call" && name ~ /with_avx/ && $4 !~ /baseline/ { caller[$4] = name }
  END {
    for (callee in caller) if (callee in slow) { print caller[callee], "calls", callee; failed = 1 }
    exit failed || copies == 0
  }' | c++filt
