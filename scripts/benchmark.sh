#!/usr/bin/env bash
# Measures LeCA against its peers. Run nothing else meanwhile.
#
#   bash scripts/benchmark.sh [--quick | --scaling | …] [--device D] [--record]
#
# By default: decoding speed on news and Tatoeba, found under LECA_DATA. The last line holds the ratios.
#   --quick      the same ratios in a few minutes, on the example sentences, without a corpus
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
  --quick) quick=1 arguments+=(--quick) ;;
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

result=$what
[[ $device == cpu ]] || result=gpu-$what
[[ -z $record ]] || arguments+=(--record "$ROOT/results/$result.json")
(exec_experiment benchmark "$what" --device "$device" "${arguments[@]}")
[[ -z $record ]] || exec_experiment report
