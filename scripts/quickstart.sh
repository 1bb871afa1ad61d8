#!/usr/bin/env bash
# Translates a text with a glossary, then fine-tunes and scores a model with the real pipeline.
#
#   bash scripts/quickstart.sh [--train EN DE] [--valid EN DE] [--test EN DE]
#                              [--constraints FILE] [--updates N] [--output DIR]
#
# Your own English-German files take the place of the example corpus. Without --constraints,
# the terms for your test files are drawn from their references.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

example=$ROOT/examples/workshop
train=("$example/train.en" "$example/train.de")
valid=("$example/valid.en" "$example/valid.de")
test=()
constraints="" updates=20 output=""
while (($#)); do
  case $1 in
  --train | --valid | --test) count=2 ;;
  --constraints | --updates | --output) count=1 ;;
  -h | --help) sed -n '2,8s/^# \{0,1\}//p' "$0" && exit ;;
  *) fail "unknown argument '$1'; see --help" ;;
  esac
  (($# > count)) || fail "$1 takes $count value(s); see --help"
  case $1 in
  --train) train=("$2" "$3") ;;
  --valid) valid=("$2" "$3") ;;
  --test) test=("$2" "$3") ;;
  --constraints) constraints=$2 ;;
  --updates) updates=$2 ;;
  --output) output=$2 ;;
  esac
  shift $((count + 1))
done
[[ $updates =~ ^[1-9][0-9]*$ ]] || fail "--updates takes a whole number from 1 up"
if ((${#test[@]} == 0)); then
  test=("$example/test.en" "$example/test.de")
  constraints=${constraints:-$example/test.constraints}
fi
for file in "${train[@]}" "${valid[@]}" "${test[@]}" ${constraints:+"$constraints"}; do
  [[ -f $file ]] || fail "$file: no such file"
done
[[ ! -e $output ]] || fail "$output: already exists; choose another --output"
# fairseq splits paths at colons.
[[ ${output:-$ROOT} != *:* ]] || fail "fairseq cannot use a path with a colon; give another --output"

set_up
if [[ -z $output ]]; then
  mkdir -p "$ROOT/runs"
  output=$(mktemp -d "$ROOT/runs/quickstart-XXXX")
fi
mkdir -p "$output"

# fairseq's commands log a lot, so their output is kept in a file and shown only on failure.
logged() {
  local log=$output/$1
  shift
  printf '\n$' && printf ' %q' "$@" && printf '\n'
  "$@" >"$log" 2>&1 || { tail -n 5 "$log" >&2 && fail "$1 failed; its log is $log"; }
}

echo "== 1. A text, without and with a glossary"
text=$ROOT/examples/notice.txt glossary=$ROOT/examples/notice.csv model=en-de
if ! shown leca translate "$text" --split --output "$output/notice.plain.de"; then
  echo "The default model cannot be had. Going on with the bundled one, which is much weaker."
  model=bundled
  shown leca translate "$text" --model "$model" --split --output "$output/notice.plain.de"
fi
shown leca translate "$text" --model "$model" --glossary "$glossary" --output "$output/notice.de"
for part in "THE TEXT:$text" "THE GLOSSARY:$glossary" "WITHOUT IT:$output/notice.plain.de" \
  "WITH IT:$output/notice.de"; do
  printf '\n%s\n' "${part%%:*}"
  fold -s -w 96 "${part#*:}" | sed 's/^/  /'
done

printf '\n== 2. The pipeline: prepare, fine-tune the bundled model, translate with terms, score\n'
shown leca prepare --like bundled --train "${train[@]}" --valid "${valid[@]}" \
  --test "${test[@]}" --output "$output/data"
if [[ -z $constraints ]]; then
  constraints=$output/test.constraints
  shown leca constraints reference --ref "${test[1]}" --train "${train[1]}" --output "$constraints"
fi
plugin=(--user-dir "$(leca user-dir)" --task leca_translation --num-workers 0)
read_flags "$ROOT/configs/fine-tune.flags"
logged train.log fairseq-train "$output/data" "${plugin[@]}" --warm-start bundled "${FLAGS[@]}" \
  --max-update "$updates" --validate-interval "$updates" --save-interval "$updates" \
  --save-dir "$output/checkpoints"
logged generate.log fairseq-generate "$output/data" "${plugin[@]}" \
  --path "$output/checkpoints/checkpoint_last.pt" --constraints-file "$constraints"
grep -a '^D-' "$output/generate.log" | cut -c 3- | sort -n | cut -f 3- >"$output/test.hyp"
printf '\nThe translations are in %s\n' "$output/test.hyp"
shown leca score --hyp "$output/test.hyp" --ref "${test[1]}" --constraints "$constraints"
