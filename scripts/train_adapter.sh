#!/usr/bin/env bash
# Trains and packs one of the shipped adapters. Run it again to resume.
#
#   LECA_DATA=... bash scripts/train_adapter.sh en-de|en-de-large|en-fr [FOLDER]
#
# FOLDER is runs/NAME by default. To ship the result, copy FOLDER/model to leca/adapters/NAME.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

small=hf:google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4
large=hf:google-t5/t5-base@a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1
case ${1:-} in
en-de) base=$small language=de every=1 updates=3000 ;;
en-de-large) base=$large language=de every=2 updates=1100 ;;
en-fr) base=$small language=fr every=1 updates=1100 ;;
*) sed -n '2,6s/^# \{0,1\}//p' "$0" && exit 2 ;;
esac
find_corpus "software-en-$language"
set_up
work=${2:-$ROOT/runs/$1}
read_flags "$ROOT/configs/adapter.flags"
[[ $language != de ]] || FLAGS+=(--formality)

if [[ ! -d $work/data ]]; then
  (exec_experiment models.text "$language" "$work/text" --every "$every")
  shown leca prepare --like "$base" -s en -t "$language" --train "$work/text/train" \
    --valid "$work/text/valid" --output "$work/data"
fi
if [[ ! -d $work/model ]]; then
  # t5-small would replay its own mistakes. Huge pages make a step a little faster.
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1 shown fairseq-train "$work/data" \
    --user-dir "$(leca user-dir)" --task leca_translation --warm-start "$base" "${FLAGS[@]}" \
    --track-terms --replay 1200 --replay-model "$large" --seed 1 \
    --total-num-update "$updates" --max-update "$updates" \
    --save-interval-updates 200 --keep-interval-updates 1 \
    --num-workers 0 --log-format simple --log-interval 20 --save-dir "$work/checkpoints"
  shown leca pack "$work/checkpoints/checkpoint_last.pt" --adapter --half --output "$work/model"
fi
exec_experiment models.usual_symbols "$work/model" "$work/text"
