#!/usr/bin/env bash
# A first run on a GPU: its tests, the decoding benchmark, and one small row of each paper.
#
#   LECA_DATA=DIR bash scripts/gpu.sh
#
# It fetches any corpus that DIR lacks, and writes results/gpu/. docs/reproducing.md explains it.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

case ${1:-} in
"") ;;
-h | --help) sed -n '2,6s/^# \{0,1\}//p' "$0" && exit ;;
*) fail "unknown argument '$1'; see --help" ;;
esac
set_up dev
# On several GPUs fairseq's batches would be larger than those of the rows to compare with.
visible=${CUDA_VISIBLE_DEVICES-0}
export CUDA_VISIBLE_DEVICES=${visible%%,*}
exec_experiment gpu
