#!/bin/bash
# run.sh [WRAPPER...]: times package par beside gcc's OpenMP, from Go and from a cell, in nanoseconds. A ratio under 1 means that par is faster.
# Each figure is the median of five runs, taken in turns. A wrapper, such as "nice -n -20", goes before the timed commands.
set -eu
here=$(dirname "$(readlink -f "$0")")
dir=$(mktemp -d) && trap 'rm -rf "$dir"' EXIT
gcc -O2 -fopenmp -o "$dir/peer" "$here/peer.c"
go build -C "$here" -o "$dir/" ./overheads ../../cmd/gophernb
cd "$dir"
./gophernb run "$here/overheads/main.go" >/dev/null # fills the cache of compiled cells
"$@" bash -ec 'for _ in 1 2 3 4 5; do ./peer >>omp; ./overheads >>go; ./gophernb run "$0" >>cell; done' "$here/overheads/main.go"
median() { sort -k1,1 -k2,2n "$1" | awk 'NR % 5 == 3'; }
median omp | join - <(median go) | join - <(median cell) | awk '
	BEGIN { printf "%-16s %8s %8s %6s %8s %6s\n", "", "OpenMP", "Go", "ratio", "cell", "ratio" }
	{ printf "%-16s %8.1f %8.1f %6.2f %8.1f %6.2f\n", $1, $2, $3, $3 / $2, $4, $4 / $2 }'
