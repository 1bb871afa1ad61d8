#!/usr/bin/env bash
# Every check: ruff, mypy, shellcheck and pytest. Arguments go to pytest.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
set_up dev
cd "$ROOT"

python -m ruff check .
python -m ruff format --check .
python -m mypy
shellcheck --external-sources scripts/*.sh .ci/run
python -m pytest --numprocesses 2 --dist loadfile "$@"
