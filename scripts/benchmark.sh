#!/usr/bin/env bash
# Measures LeCA against its peers. Run nothing else meanwhile.
#
#   bash scripts/benchmark.sh [--quick | --scaling | …] [--device D] [--record]
#
# By default: decoding speed on news and Tatoeba, found under LECA_DATA. The last line holds the ratios.
#   --quick      the same ratios on the example sentences, without a corpus
#   --precision  the default model's BLEU in int8, against fp32
#   --scaling    time and memory of `leca translate` as its input grows
#   --training   training speed against stock fairseq
#   --quality    the bundled model's scores
#   --glossary   loading and matching a large glossary, on news
#   --server     `leca serve` under 16 clients, against translating a file
#   --record     also write results/*.json, and rebuild the docs' tables from it
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

command="bash scripts/benchmark.sh${*:+ $*}"
what=decoding quick="" record="" device=cpu arguments=(--command "$command")
while (($#)); do
  case $1 in
  --quick) quick=1 ;;
  --precision | --scaling | --training | --quality | --glossary | --server) what=${1#--} ;;
  --record) record=1 ;;
  --device) device=${2:?--device takes a value} && shift ;;
  -h | --help) sed -n '2,14s/^# \{0,1\}//p' "$0" && exit ;;
  *) fail "unknown argument '$1'; see --help" ;;
  esac
  shift
done
[[ -z $quick || ($what == decoding && -z $record) ]] ||
  fail "--quick goes only with --device"
[[ $device == cpu || $what == decoding ]] || fail "only decoding is measured on another --device"
[[ -n $quick ]] || find_corpus tatoeba-en-de
set_up dev

if [[ $what == decoding ]]; then
  read_flags "$ROOT/configs/benchmark-plain.flags"
  if [[ -n $quick ]]; then
    CORPUS=$ROOT/examples/workshop arguments+=(--quick)
    FLAGS+=(--total-num-update 20 --max-update 20 --lr 3e-4)
  fi
  # The folder's name changes with the weights and flags that the plain model comes from.
  work=$ROOT/runs/benchmark-$(cat - "$ROOT/leca/bundled/model.safetensors" <<<"${FLAGS[*]}" | cksum | cut -d ' ' -f 1)
  if [[ ! -d $work/plain ]]; then
    [[ -d $work/data ]] ||
      shown leca prepare --like bundled --train "$CORPUS/train" --valid "$CORPUS/valid" --output "$work/data"
    shown fairseq-train "$work/data" --user-dir "$(leca user-dir)" --task leca_translation \
      "${FLAGS[@]}" --disable-validation --save-interval 1000 --num-workers 0 --log-format simple \
      --save-dir "$work/checkpoints" >&2
    shown leca pack "$work/checkpoints/checkpoint_last.pt" --output "$work/plain"
  fi
  arguments+=(--plain "$work/plain")
fi
result=$what
[[ $device == cpu ]] || result=gpu-$what
[[ -z $record ]] || arguments+=(--record "$ROOT/results/$result.json")
(exec_experiment benchmark "$what" --device "$device" "${arguments[@]}")
[[ -z $record ]] || exec_experiment report
