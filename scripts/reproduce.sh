#!/usr/bin/env bash
# Rebuilds the papers' tables from raw text. docs/reproducing.md explains it.
#
#   bash scripts/reproduce.sh --scale smoke|cpu|pretrained|paper [--dry-run] TABLE|all
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
set_up dev
exec_experiment reproduce "$@"
