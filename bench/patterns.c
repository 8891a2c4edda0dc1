// Access patterns for cachegrind: patterns NAME ROUNDS. The same loops over traced arrays are in e2e/cachegrind_test.go.
// All of a pattern's accesses to memory are in the function of its name.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 1024
#define PATTERN __attribute__((noinline, noclone)) double

// Volatile keeps each access, and their order. The matrices lie as those of package cache do: one after the other, from the start of a page.
static volatile struct { double a[N][N], b[N][N]; } m __attribute__((aligned(4096)));

PATTERN rows(void) {
	double sum = 0;
	for (int i = 0; i < N; i++)
		for (int j = 0; j < N; j++) sum += m.a[i][j];
	return sum;
}

PATTERN columns(void) {
	double sum = 0;
	for (int j = 0; j < N; j++)
		for (int i = 0; i < N; i++) sum += m.a[i][j];
	return sum;
}

PATTERN tiles(void) {
	for (int top = 0; top < N; top += 8)
		for (int left = 0; left < N; left += 8)
			for (int i = top; i < top + 8; i++)
				for (int j = left; j < left + 8; j++) m.b[j][i] = m.a[i][j];
	return 0;
}

// scattered reads at random in twice the size of L1.
PATTERN scattered(void) {
	double sum = 0;
	uint32_t x = 1;
	for (int n = 0; n < N * N; n++) {
		x = x * 1664525 + 1013904223;
		sum += m.a[x >> 29][x >> 19 & (N - 1)];
	}
	return sum;
}

int main(int argc, char **argv) {
	const char *names[] = {"rows", "columns", "tiles", "scattered"};
	double (*patterns[])(void) = {rows, columns, tiles, scattered};
	for (int i = 0; i < N; i++) // so that every page is real
		for (int j = 0; j < N; j += 512) m.a[i][j] = m.b[i][j] = 1;
	for (int i = 0; i < 4 && argc == 3; i++) {
		if (strcmp(argv[1], names[i]) != 0) continue;
		for (int round = atoi(argv[2]); round > 0; round--) patterns[i]();
		return 0;
	}
	fputs("usage: patterns rows|columns|tiles|scattered ROUNDS\n", stderr);
	return 2;
}
