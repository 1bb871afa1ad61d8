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
en-de) base=$small language=de own=(--formality) ;;
en-de-large) base=$large language=de own=(--formality) ;;
en-fr) base=$small language=fr own=() ;;
*) sed -n '2,6s/^# \{0,1\}//p' "$0" && exit 2 ;;
esac
find_corpus "software-en-$language"
set_up
work=${2:-$ROOT/runs/$1}
read_flags "$ROOT/configs/adapter.flags"

# FOLDER, then options of experiments.models.text.
prepare() {
  [[ ! -d $1/data ]] || return 0
  (exec_experiment models.text "$language" "$1/text" "${@:2}")
  shown leca prepare --like "$base" -s en -t "$language" --train "$1/text/train" \
    --valid "$1/text/valid" --output "$1/data"
}

# FOLDER, the model to start from, UPDATES, then options of fairseq-train.
# t5-base translates the text to replay, since t5-small would replay its own mistakes.
train() {
  [[ ! -d $1/model ]] || return 0
  # Huge pages make a step a little faster where Linux gives them only on request.
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1 shown fairseq-train "$1/data" \
    --user-dir "$(leca user-dir)" --task leca_translation --warm-start "$2" "${FLAGS[@]}" \
    --track-terms ${own[@]+"${own[@]}"} --replay-model "$large" \
    --total-num-update "$3" --max-update "$3" --seed 1 \
    --save-interval-updates 200 --keep-interval-updates 1 \
    --num-workers 0 --log-format simple --log-interval 20 --save-dir "$1/checkpoints" "${@:4}"
  shown leca pack "$1/checkpoints/checkpoint_last.pt" --adapter --half --output "$1/model"
}

# MODEL, the share of its change to keep, FOLDER. A step back to the base regains BLEU on news.
shrink() {
  [[ -d $3 ]] || (exec_experiment models.shrink "$@")
}

first=$work/first
case $1 in
en-de)
  prepare "$first" --news 8000
  train "$first" "$base" 3400 --lr 2.5e-3 --replay 1500
  # Short texts teach labels, articles and plurals cheaply.
  prepare "$work/second" --words 6 --news 2500
  train "$work/second" "$first/model" 750 --lr 1.2e-3 --replay 1000 --seed 2
  shrink "$work/second/model" 0.9 "$work/model"
  ;;
en-de-large)
  prepare "$first" --every 2
  train "$first" "$base" 1100 --replay 1200
  shrink "$first/model" 0.75 "$first/shrunk"
  prepare "$work" --pairs 36000 --news 8000
  train "$work" "$first/shrunk" 850 --lr 1.2e-3 --replay 600 --seed 2
  ;;
en-fr)
  prepare "$first"
  train "$first" "$base" 800 --lr 1.5e-3 --replay 1200
  shrink "$first/model" 0.7 "$work/model"
  ;;
esac
exec_experiment models.usual_symbols "$work/model" "$first/text"
