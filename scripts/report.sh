#!/usr/bin/env bash
# Rebuilds the docs' tables, verdicts and picture from results/.
#
#   bash scripts/report.sh
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
set_up
exec_experiment report "$@"
