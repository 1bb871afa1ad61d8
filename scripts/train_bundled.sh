#!/usr/bin/env bash
# Trains the bundled English-German model on Tatoeba, and packs it. Run it again to resume.
#
#   LECA_DATA=... bash scripts/train_bundled.sh [FOLDER]     (default: runs/bundled)
#
# To ship the result, copy the files of FOLDER/model into leca/bundled.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
find_corpus tatoeba-en-de
set_up
work=${1:-$ROOT/runs/bundled}

[[ -d $work/data ]] ||
  shown leca prepare -s en -t de --train "$CORPUS/train" --valid "$CORPUS/valid" \
    --vocab-size 6000 --joined-pairs 13000 --joined-words 100 --workers 2 --output "$work/data"
if [[ ! -d $work/model ]]; then
  read_flags "$ROOT/configs/bundled.flags"
  # Huge pages make a step a little faster where Linux gives them only on request.
  export GLIBC_TUNABLES=glibc.malloc.hugetlb=1
  shown fairseq-train "$work/data" --user-dir "$(leca user-dir)" --task leca_translation \
    "${FLAGS[@]}" --num-workers 0 --log-format simple --save-dir "$work/checkpoints"
  shown leca pack "$work/checkpoints/checkpoint_last.pt" --half --output "$work/model"
fi
shown python -m leca.benchmark quality --model "$work/model" --split valid
