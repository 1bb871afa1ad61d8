#!/usr/bin/env bash
# Trains the bundled English-German model on Tatoeba, and packs it. Run it again to resume.
#
#   LECA_DATA=... bash scripts/train_bundled.sh [--from MODEL] [FOLDER]     (default: runs/bundled)
#
# With --from, MODEL takes the place of the first two stages.
# To ship the result, copy the files of FOLDER/model into leca/bundled.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
trained=""
if [[ ${1:-} == --from ]]; then
  trained=${2:?--from takes a model} && shift 2
fi
find_corpus tatoeba-en-de
set_up
work=${1:-$ROOT/runs/bundled}

corpus=(--train "$CORPUS/train" --valid "$CORPUS/valid")
read_flags "$ROOT/configs/bundled.flags"
train() {
  # Huge pages make a step a little faster where Linux gives them only on request.
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1 shown fairseq-train "$work/data$1" \
    --user-dir "$(leca user-dir)" --task leca_translation "${FLAGS[@]}" \
    --num-workers 0 --log-format simple --save-dir "$work/checkpoints$1" "${@:2}"
}

if [[ -z $trained ]]; then
  # One learning-rate schedule runs through two stages. The first learns to translate.
  [[ -d $work/data1 ]] || shown leca prepare -s en -t de "${corpus[@]}" --vocab-size 6000 \
    --joined-pairs 24000 --workers 2 --output "$work/data1"
  halfway=("$work"/checkpoints1/checkpoint_*_3750.pt)
  [[ -f ${halfway[0]} ]] || train 1 --max-update 3750

  # The second has twice the long input, and counts a missed term three times.
  [[ -d $work/data2 ]] || shown leca prepare --like "$work/data1" "${corpus[@]}" \
    --joined-pairs 26000 --joined-words 110 --seed 2 --output "$work/data2"
  trained=$work/stage2
  if [[ ! -d $trained ]]; then
    start=(--restore-file "$work/checkpoints1/checkpoint_last.pt" --reset-dataloader)
    [[ ! -f $work/checkpoints2/checkpoint_last.pt ]] || start=(--restore-file checkpoint_last.pt)
    train 2 --term-weight 3 "${start[@]}"
    shown leca pack "$work/checkpoints2/checkpoint_last.pt" --output "$trained"
  fi
fi

# The third has a schedule of its own, and more short input again.
[[ -d $work/data3 ]] || shown leca prepare --like "$trained" "${corpus[@]}" \
  --joined-pairs 12000 --joined-words 110 --seed 3 --output "$work/data3"
if [[ ! -d $work/model ]]; then
  train 3 --warm-start "$trained" --term-weight 3 --lr 1.5e-3 --warmup-updates 50 \
    --total-num-update 1300 --max-update 1300
  shown leca pack "$work/checkpoints3/checkpoint_last.pt" --half --output "$work/model"
fi
exec_experiment benchmark quality --model "$work/model" --split valid
