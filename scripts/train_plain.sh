#!/usr/bin/env bash
# Retrains the bundled model without pointer and terms, for the benchmark.
#
#   LECA_DATA=... bash scripts/train_plain.sh [FOLDER]     (default: runs/plain)
#
# To use the result, copy the files of FOLDER/model into experiments/benchmark/plain.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
find_corpus tatoeba-en-de
set_up
work=${1:-$ROOT/runs/plain}

read_flags "$ROOT/configs/plain.flags"
[[ -d $work/data ]] || shown leca prepare --like bundled --train "$CORPUS/train" \
  --valid "$CORPUS/valid" --output "$work/data"
shown fairseq-train "$work/data" --user-dir "$(leca user-dir)" --task leca_translation \
  "${FLAGS[@]}" --save-dir "$work/checkpoints"
shown leca pack "$work/checkpoints/checkpoint_last.pt" --half --output "$work/model"
