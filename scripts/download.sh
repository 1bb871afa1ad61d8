#!/usr/bin/env bash
# Fetches public corpora into the folder that LECA_DATA names. docs/data.md lists them.
#
#   LECA_DATA=DIR bash scripts/download.sh cpu|pretrained|paper|models|CORPUS...
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
set_up
exec_experiment download "$@"
