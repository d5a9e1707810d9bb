#!/bin/sh
# usage: run.sh FUZZER SAMPLES SECONDS
# Fuzzes from SAMPLES.seeds and SAMPLES.dict, and prints one line. The corpus, the log and any
# finding stay beside FUZZER, so the next run goes on from there.
set -u

fuzzer=$1 samples=$2 seconds=$3
stem=${fuzzer%.fuzzer}
mkdir -p "$stem.corpus"

"$fuzzer" -dict="$samples.dict" -max_total_time="$seconds" -timeout=25 -rss_limit_mb=2048 \
    -entropic_scale_per_exec_time=1 -print_final_stats=1 -artifact_prefix="$stem." \
    "$stem.corpus" "$samples.seeds" >"$stem.log" 2>&1
status=$?

runs=$(sed -n 's/^stat::number_of_executed_units: *//p' "$stem.log")
edges=$(sed -n 's/^#.* cov: \([0-9]*\) .*/\1/p' "$stem.log" | tail -n 1)
printf '%-10s %10d runs %6d edges  ' "${stem##*/}" "${runs:-0}" "${edges:-0}"
if [ "$status" -eq 0 ]; then
    echo 'no finding'
else
    echo "FINDING $(sed -n 's/.*Test unit written to //p' "$stem.log"); see $stem.log"
    exit 1
fi
