# shellcheck shell=bash
# The packages that mdgauge needs, from Debian or Ubuntu, PyPI and conda-forge, and how to install those that are
# missing. To be sourced.

# GROUP  PACKAGE  a command that succeeds when it is there, however it was installed
packages() {
  cat <<'END'
build    gcc             has_compiler
build    libc6-dev       has_header stdio.h
build    make            has_program make
build    cmake           has_program cmake
build    libgsl-dev      has_header gsl/gsl_rng.h
build    libfftw3-dev    has_header fftw3.h
build    libjansson-dev  has_header jansson.h
build    libcmocka-dev   has_header cmocka.h
build    nettle-dev      has_header nettle/sha2.h
build    zlib1g-dev      has_header zlib.h
build    python3         has_program python3
cuda     g++             has_program c++
figures  gnuplot-nox     has_program gnuplot
figures  fonts-liberation  test -d /usr/share/fonts/truetype/liberation
cases    lammps-data     test -d /usr/share/lammps/potentials
engines  lammps          has_program lmp
engines  gromacs         has_program gmx_d
latex    texlive-latex-recommended  kpsewhich booktabs.sty
tracking slurm-wlm       test -x /usr/sbin/slurmctld
tracking munge           test -x /usr/sbin/munged
tracking libbenchmark-tools  test -f /usr/share/benchmark/compare.py
tracking python3-scipy   /usr/bin/python3 -c __import__("scipy")
extras   lammps-examples test -d /usr/share/lammps/examples
extras   locales         test -f /usr/share/i18n/locales/de_DE
extras   pkg-config      has_program pkg-config
extras   groff-base      has_program groff
browser  chromium        has_program chromium
fuzz     clang           has_program clang
fuzz     libclang-rt-dev compgen -G /usr/lib/llvm-*/lib/clang/*/lib/linux/libclang_rt.fuzzer*
lint     git             has_program git
lint     clang-format    has_program clang-format
lint     clang-tidy      has_program clang-tidy
lint     libomp-dev      compgen -G /usr/lib/llvm-*/lib/clang/*/include/omp.h
lint     shellcheck      has_program shellcheck
lint     mypy            has_program mypy
lint     python3-venv    python3 -c __import__("ensurepip")
cudalint clang-tidy-22   has_program clang-tidy-22
END
}

has_program() { command -v "$1"; }
has_compiler() { has_program "${CC:-cc}"; }
has_header() { printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CC:-cc}" -E -x c -; }

# Prints the missing packages of the groups given, on one line.
missing_packages() {
  local row missing=()
  while read -ra row; do
    if [[ " $* " == *" ${row[0]} "* ]] && ! "${row[@]:2}" </dev/null &>/dev/null; then missing+=("${row[1]}"); fi
  done < <(packages)
  echo "${missing[*]}"
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif ! has_program sudo >/dev/null; then
    return 1
  elif [[ -t 0 ]]; then
    sudo "$@"
  else
    sudo --non-interactive "$@"
  fi
}

# Installs what is missing of the groups given, if it can. Use missing_packages to see what came of it.
try_to_install() {
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  read -ra missing <<<"$(missing_packages "$@")"
  if ((${#missing[@]} == 0)) || ! has_program apt-get >/dev/null || ! as_root true; then return 0; fi
  echo "Installing ${missing[*]}" >&2
  # One source that cannot be reached fails the update, though the others may have all that is needed.
  as_root "${apt[@]}" update || true
  as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" || true
}

# Fails, naming them, if packages of the groups given are missing.
have_packages() {
  local missing
  missing=$(missing_packages "$@")
  [[ -z $missing ]] && return 0
  echo "Missing, and could not be installed. On Debian or Ubuntu, as root: apt-get install $missing" >&2
  return 1
}

# Debian 12 has no ruff. This is its makers' build, in a virtual environment; the version fixes what the rules find.
install_ruff() {
  local folder=$1 version=0.17.8
  [[ $("$folder/bin/ruff" --version 2>/dev/null) == "ruff $version" ]] && return 0
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: "ruff==$version"
}

# Arguments: a folder, and packages of conda-forge. An environment holds its own path, so a moved one is made again.
install_from_conda_forge() {
  local folder=$1 package=${*:2}
  [[ $(cat "$folder/installed" 2>/dev/null) == "$package in $folder" ]] && return 0
  if ! has_program micromamba >/dev/null; then
    echo "There is no micromamba to install $package from conda-forge." >&2
    return 1
  fi
  echo "Installing $package in $folder" >&2
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "${@:2}" >&2 || return
  echo "$package in $folder" >"$folder/installed"
}

# Debian's engines are years old. These are today's releases, for the CPU and without MPI; the versions fix what the
# tests compare with. Sets the variables that tests/support/engines.py reads, and keeps those that are set already.
install_current_engines() {
  local folder=$PWD/build-engines
  if [[ -z ${MDGAUGE_GMX:-} ]] && install_from_conda_forge "$folder/gromacs" 'gromacs=2026.3=nompi_h*'; then
    export MDGAUGE_GMX=$folder/gromacs/bin/gmx
  fi
  if [[ -z ${MDGAUGE_LMP:-} ]] && install_from_conda_forge "$folder/lammps" 'lammps=2025.07.22=cpu*nompi*'; then
    export MDGAUGE_LMP=$folder/lammps/bin/lmp
  fi
  [[ -x ${MDGAUGE_GMX:-} && -x ${MDGAUGE_LMP:-} ]]
}

# What the Python package's tests import, and a mypy that can read it. PyPI's PyTorch would bring gigabytes of CUDA.
install_python() {
  local folder=$PWD/build-python
  local wanted=(python=3.12 'pytorch=2.13=cpu_generic*' numpy=2.5 ase=3.29 cloudpickle pytest mypy=1.20)
  if [[ -z ${MDGAUGE_PYTHON:-} ]] && install_from_conda_forge "$folder" "${wanted[@]}"; then
    export MDGAUGE_PYTHON=$folder/bin/python
  fi
  [[ -n ${MDGAUGE_PYTHON:-} ]]
}

# NVIDIA's installers leave nvcc off the PATH. Fails if there is none.
find_nvcc() {
  if ! has_program nvcc >/dev/null && [[ -x /usr/local/cuda/bin/nvcc ]]; then PATH=$PATH:/usr/local/cuda/bin; fi
  has_program nvcc >/dev/null
}
