#!/usr/bin/env bash
# Trains and scores rows of the case paper on Tatoeba Chinese-English, and records them in results/.
#
#   LECA_DATA=... bash scripts/case_run.sh ROW...      such as: rc lct pre_as
#
# It resumes where it was stopped. docs/case.md lists the rows.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
(($#)) || fail "name at least one row, such as rc, lct or pre_as"
for row in "$@"; do
  [[ $row =~ ^(rc|lc|tc|nrc|lct|rct|joint|(pre|pos|syn)(_as)?)$ ]] || fail "unknown row '$row'"
done
find_corpus tatoeba-en-zh
set_up
read_flags "$ROOT/configs/case-cpu.flags"

for row in "$@"; do
  python -m leca.benchmark case --row "$row" --flags="${FLAGS[*]}" --runs "$ROOT/runs/case" \
    --record "$ROOT/results/case-zh-en-$row.json" --command "bash scripts/case_run.sh $row"
done
cd "$ROOT" && python -m leca.evaluation.tables
