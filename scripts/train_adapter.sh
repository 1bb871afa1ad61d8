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
article_updates=0
case ${1:-} in
en-de) base=$small language=de everyday=30000 updates=2000 ;;
en-de-large) base=$large language=de everyday=30000 updates=600 article_updates=400 ;;
en-fr) base=$small language=fr everyday=0 updates=900 ;;
*) sed -n '2,6s/^# \{0,1\}//p' "$0" && exit 2 ;;
esac
find_corpus "wmt-news-en-$language"
set_up
work=${2:-$ROOT/runs/$1}
read_flags "$ROOT/configs/adapter.flags"

# FOLDER, how many pairs of Tatoeba, then options of experiments.models.text.
prepare() {
  [[ ! -d $1/data ]] || return 0
  (exec_experiment models.text "$language" "$2" "$1/text" "${@:3}")
  shown leca prepare --like "$base" -s en -t "$language" --train "$1/text/train" \
    --valid "$1/text/valid" --max-words 60 --output "$1/data"
}

# FOLDER, the model to start from, UPDATES, then options of fairseq-train.
train() {
  [[ ! -d $1/model ]] || return 0
  # Huge pages make a step a little faster where Linux gives them only on request.
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1 shown fairseq-train "$1/data" \
    --user-dir "$(leca user-dir)" --task leca_translation --warm-start "$2" "${FLAGS[@]}" \
    --total-num-update "$3" --max-update "$3" --seed 1 \
    --save-interval-updates 100 --keep-interval-updates 1 \
    --num-workers 0 --log-format simple --log-interval 20 --save-dir "$1/checkpoints" "${@:4}"
  shown leca pack "$1/checkpoints/checkpoint_last.pt" --adapter --half --output "$1/model"
}

if ((article_updates == 0)); then
  prepare "$work" "$everyday"
  train "$work" "$base" "$updates"
else
  prepare "$work/first" "$everyday"
  train "$work/first" "$base" "$updates"
  # Few updates do not teach a term's gender. Short sentences give the most articles for the time.
  prepare "$work" 36000 --articles --news 6000
  train "$work" "$work/first/model" "$article_updates" --lr 3e-3 --seed 2
fi
exec_experiment models.usual_symbols "$work/model"
