#!/usr/bin/env bash
# Scores a model from English beside its base model, on software text, news and terminology.
#
#   LECA_DATA=... bash scripts/score_model.sh MODEL [--split valid|test] [--every N]
#                                             [--precision P] [--ablation] [--record]
#
# The translations are left in runs/scores/. After --record, run scripts/report.sh.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
set_up
exec_experiment models.scores "$@"
