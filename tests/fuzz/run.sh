#!/usr/bin/env bash
# run.sh SECONDS [table] [mats] [npy] [lhe] [raw] [conditions] fuzzes those readers, by default all,
# for so long each, under AddressSanitizer and UndefinedBehaviorSanitizer. The last also covers tables
# of hits and particles. Run `./bootstrap.sh sanitize` first. The corpus and any failing input are
# kept in build-fuzz/.
set -euo pipefail
cd "$(dirname "$0")/../.."
data=${ISOKERN_DATA:-../shared/data}
seconds=$1
shift
[ $# -gt 0 ] || set -- table mats npy lhe raw conditions

cmake --preset sanitize -B build-fuzz -DCMAKE_CXX_COMPILER=clang++-22 \
  -DCMAKE_CXX_FLAGS="-g -fsanitize=fuzzer-no-link -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION" >/dev/null
cmake --build build-fuzz --target fuzz_readers

# seed READER LINES FILE... starts the corpus with the beginning of each file.
seed() {
  mkdir -p "build-fuzz/$1"
  for file in "${@:3}"; do
    [ ! -f "$file" ] || zcat -f "$file" | sed -n "1,$2p" >"build-fuzz/$1/$(basename "$file" .gz)"
  done
}
seed table 6 "$data"/{pixel/*.csv*,sky/*.{csv,gz},gp/pm10/readings.csv.gz}
printf '\xef\xbb\xbfTitle\n2\n"id";date;value\r\n"a\n""";2024-03-01T12:30+01:00;1,5D3\n' >build-fuzz/table/saved
seed table 30 "$data"/../cases/{tables,gp,pixel}/*
seed lhe 150 "$data"/lhe/*.gz
seed conditions 6 "$data"/tracks/*.csv*
mkdir -p build-fuzz/{mats,npy,raw}
printf '1 2 2 # note\r\n+1 2D3\nnan inf\n' >build-fuzz/mats/small
.deps/venv/bin/python -c "import numpy as np
np.save('build-fuzz/npy/plain', np.eye(2)); np.save('build-fuzz/npy/records', np.ones(2, 'f8,>f4,U2,(2,)i1'))
np.save('build-fuzz/npy/other', np.ones((3, 2, 2), '>i2', 'F'))"
printf 'fed,link,roc,module,row0,row_step,col0,col_step,layout,bad\n5,1,1,0,0,1,51,-1,double_column,0\n' \
  >build-fuzz/conditions/general
.deps/venv/bin/python -c "from struct import pack
def save(name, data): open('build-fuzz/' + name, 'wb').write(data)
save('raw/two', 2 * pack('<9I', 1, 1200, 24, 1200 << 8, 5 << 28, 0x4420a064, 0, 0, 0xa0000003))
save('conditions/cabling', pack('<12I2B2I', 1200, 1200, 1, 1, 1, 2, 303042564, 303042564, 0, 1, 0, 0, 0, 1, 9, 0))
save('conditions/gain', pack('<6I6f5I', 0, 4, 1, 4, 8, 2, 0, 9, 0, 9, 1, 1, 80, 253, 255, 254, 8) + b'abcdefgh')
save('conditions/cpefast', pack('<4fI2B3HI25f', 1, 1, 1, 1, 1, 1, 0, 1, 0, 0, 303042564, *16 * [1], 1, 0, 0, 0, 1, 0, 0, 0, 1))
save('conditions/beamspot', pack('<11f', *range(11)))"

for reader; do
  READER=$reader build-fuzz/bin/fuzz_readers "build-fuzz/$reader" -max_total_time="$seconds" \
    -max_len=8192 -timeout=10 -artifact_prefix="build-fuzz/$reader-"
done
