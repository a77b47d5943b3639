#!/usr/bin/env bash
# Makes the records that docs/performance.md quotes. Usage: records.sh FOLDER [RECORD...]
# $MDGAUGE names the program, and $PAIR_CUDA the built examples/pair-cuda. The cases need $MDGAUGE_TRUTH.
# `gromacs` times each .mdp and .tpr in the folder $PUBLIC_INPUTS against $MDGAUGE_GMX.
# `ptx-75` checks $MDGAUGE_75, a build with -DCMAKE_CUDA_ARCHITECTURES=75-virtual.
set -euo pipefail
shopt -s extglob
folder=${1:?usage: records.sh FOLDER [RECORD...]}
shift
root=$(dirname "$0")/..
mdgauge=${MDGAUGE:-$root/build/mdgauge}

on_gpu() { "$mdgauge" "$@" --require-gpu --backend gpu --out "$folder/$record.json"; }
bench() { on_gpu bench "$@"; }

record_suite() {
  local report
  report=$(mktemp -d)
  "$mdgauge" suite --require-gpu --out "$report"
  mv "$report/record.json" "$folder/suite.json"
  rm -r "$report"
}

# The last cases start first. The smallest has the longest gates, since those sample nothing.
record_molecules() {
  bench --precision mixed --jobs 5 --time-limit 2 dhfr{,-npt,-switch} water-slab water-tip4p-108000 \
    water-{pme,rf,lincs,fswitch,pswitch,ljpme}-81000 water-{rf,lincs,pme}-862488 water-pme-17496
}

record_atoms() {
  bench --precision mixed --jobs 4 --time-limit 2 {melt,copper}-32000 {silicon,tersoff,biaxial}-32768 \
    {melt,copper}-256000 {silicon,cdte,tersoff,biaxial}-262144 {silicon,tersoff}-2097152 {melt,copper}-2048000
}

record_double() {
  bench --precision double --jobs 4 --time-limit 1 --gate forces --gate constraints dhfr water-{pme,rf}-81000 \
    water-tip4p-108000 {silicon,biaxial}-262144 {melt,copper}-2048000 tersoff-2097152
}

record_drift() { on_gpu check --precision mixed --gate energy --energy-steps 50000 --jobs 3 dhfr water-{pme,rf}-81000; }

record_ptx-75() {
  mdgauge=${MDGAUGE_75:?} on_gpu check --jobs 6 alloy narrow lj-mixture eam-alloy tersoff-alloy shapes ellipses chains \
    rings mixture-octahedron wide-pme-geometric water-{pme,ljpme}-648
}

record_silicon-scaling() { "$mdgauge" bench --backend ref --scaling --out "$folder/$record.json" silicon; }

record_device-plugin() { bench --precision mixed --time-limit 1 --processes 4 --backend "${PAIR_CUDA:?}" water-pme-81000; }

record_triton() {
  bench --precision mixed --gate forces --processes 3 --backend "$root/examples/python/lj_triton.py" melt --atoms 13500
}

record_split() { bench --precision mixed --time-limit 2 --gpu-split auto biaxial-32768; }

record_split-0.5() { on_gpu check --gpu-split 0.5 shapes; }

# An input may be unstable, so its record lies apart from those that the figures are drawn from.
record_gromacs() {
  mkdir -p "$folder/public"
  "$mdgauge" peers --require-gpu --gmx "${MDGAUGE_GMX:?}" --gate forces --time-limit 0.4 \
    --out "$folder/public/gromacs.json" "${PUBLIC_INPUTS:?}"/*.@(mdp|tpr)
}

# Their rows have the names of those above, so they lie in a folder of their own.
record_paths() {
  local name arguments
  mkdir -p "$folder/paths"
  while read -r name arguments; do
    # shellcheck disable=SC2086 # several words
    record=paths/$name bench --precision mixed --gate forces --time-limit 1 --label "path-$name" $arguments
  done <<'END'
ewald-rtol  water-pme-81000 --mdp ewald-rtol=1e-6
general     water-pme-81000 --mdp ewald-rtol=1e-12
cufft       water-pme-81000 dhfr --set fft=cufft
triplets    cdte-262144 --set three-body=triplets
table       dhfr --set lj-parameters=table
barostat    dhfr-npt --mdp nstpcouple=1
tilted      alloy --replicate 6
END
}

mkdir -p "$folder"
(($#)) || set -- suite molecules atoms double drift ptx-75 silicon-scaling device-plugin triton split split-0.5 gromacs paths
for record; do "record_$record"; done
