# shellcheck shell=bash
# Sourced by the other scripts. `set_up [dev]` leaves `python`, `leca` and fairseq's commands
# on the PATH: in the active environment if that has fairseq, otherwise in .venv.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
TORCH=${LECA_TORCH:-torch==2.13.0}

fail() {
  echo "$(basename "$0"): error: $*" >&2
  exit 2
}

# Prints a command as it could be typed, then runs it.
shown() {
  printf '\n$' >&2
  printf ' %q' "$@" >&2
  printf '\n' >&2
  "$@"
}

# Fills the array FLAGS from flag files: flags and values between spaces, comments after #.
read_flags() {
  local line words
  FLAGS=()
  while IFS= read -r line; do
    read -ra words <<<"${line%%#*}"
    FLAGS+=(${words[@]+"${words[@]}"})
  done < <(cat -- "$@")
}

# Sets CORPUS to the named folder under LECA_DATA.
find_corpus() {
  CORPUS=${LECA_DATA:-}/$1
  [[ -n ${LECA_DATA:-} && -d $CORPUS ]] ||
    fail "set LECA_DATA to the folder that holds $1/ (see docs/data.md)"
}

# Replaces the shell with experiments/NAME. Unlike `python -m`, this finds the clone's package
# from any directory, even one that has another `experiments` in it.
exec_experiment() {
  exec python -c 'import runpy, sys
sys.path[0] = sys.argv.pop(1)
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)' "$ROOT" "experiments.$1" "${@:2}"
}

has_module() {
  python -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' \
    "$1" 2>/dev/null
}

install_fairseq() {
  echo "Installing torch and fairseq into .venv. This takes a few minutes, once." >&2
  if python -c 'import sys; sys.exit(sys.version_info >= (3, 11))'; then
    python -m pip install --quiet 'pip<24.1' # Newer pip refuses the metadata of its omegaconf.
  else
    command -v c++ >/dev/null || fail "building fairseq needs a C++ compiler (see docs/install.md)"
  fi
  python -m pip install --quiet "$TORCH"
  python -m pip install --quiet cython numpy setuptools wheel
  # In an isolated build, pip would fetch a second torch.
  python -m pip install --quiet --no-build-isolation --requirement "$ROOT/requirements/fairseq.txt"
}

# fairseq is there already. Its metadata asks for an older omegaconf than conda-forge gives it,
# which pip cannot resolve, so pip is shown every requirement but fairseq.
install_leca() {
  local file lists=()
  for file in "$ROOT"/requirements/*.txt; do
    if [[ $file == */base.txt || ($1 == dev && $file != */fairseq.txt) ]]; then
      lists+=(--requirement "$file")
    fi
  done
  python -m pip install --quiet --no-deps --editable "$ROOT"
  # pip leaves this out for an editable package, and containers often keep Python from doing it.
  python -m compileall -q "$ROOT/leca" "$ROOT/case_nmt"
  python -m pip install --quiet "${lists[@]}"
}

set_up() {
  local extra=${1:-} stamp
  if ! has_module fairseq; then
    if [[ ! -f $ROOT/.venv/bin/activate ]]; then
      "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        fail "Python 3.10 or later is needed; name one with PYTHON=..."
      "${PYTHON:-python3}" -m venv "$ROOT/.venv"
    fi
    export VIRTUAL_ENV=$ROOT/.venv PATH=$ROOT/.venv/bin:$PATH
    has_module fairseq || install_fairseq >&2
  fi
  # The stamp is in the environment, and says which checkout, requirements and kernels it is for.
  stamp=$(python -c 'import sys; print(sys.prefix)')/.leca-set-up
  local wanted
  wanted="$ROOT $(cat "$ROOT"/{pyproject.toml,setup.py,requirements/*.txt,leca/inference/kernels/*} | cksum)"
  if [[ $(cat "$stamp" 2>/dev/null) != "$wanted $extra"* ]] || ! command -v leca >/dev/null; then
    echo "Installing LeCA and its requirements." >&2
    install_leca "$extra" >&2
    echo "$wanted $extra" >"$stamp"
  fi
}
