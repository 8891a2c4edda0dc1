// The work of main.go in OpenMP. It prints a name and the median nanoseconds on each line.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define NOTHING __asm__ volatile("")

static int fib(int n) {
	if (n < 2) return n;
	int a, b;
#pragma omp task shared(a)
	a = fib(n - 1);
#pragma omp task shared(b)
	b = fib(n - 2);
#pragma omp taskwait
	return a + b;
}

static int empty_loop(void) {
	int n = omp_get_max_threads();
	for (int r = 0; r < 5000; r++) {
#pragma omp parallel for
		for (int i = 0; i < n; i++) NOTHING;
	}
	return 5000;
}

static int dynamic_chunk(void) {
#pragma omp parallel for schedule(dynamic, 1)
	for (int i = 0; i < 200000; i++) NOTHING;
	return 200000;
}

static int team(void) {
	for (int r = 0; r < 5000; r++) {
#pragma omp parallel
		NOTHING;
	}
	return 5000;
}

static int barrier(void) {
#pragma omp parallel
	for (int r = 0; r < 20000; r++) {
#pragma omp barrier
	}
	return 20000;
}

static int flat_task(void) {
#pragma omp parallel
#pragma omp single
	for (int i = 0; i < 100000; i++) {
#pragma omp task
		NOTHING;
	}
	return 100000;
}

static int recursive_task(void) {
	int result;
#pragma omp parallel
#pragma omp single
	result = fib(23);
	return 2 * (result + 17711) - 2; // fib(24) leaves
}

static int dependent_task(void) {
	int cells[64];
#pragma omp parallel
#pragma omp single
	for (int i = 0; i < 30000; i++) {
#pragma omp task depend(in : cells[(i + 7) % 64]) depend(out : cells[i % 64])
		NOTHING;
	}
	return 30000;
}

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static void report(const char *name, int (*work)(void)) {
	double times[9];
	for (int i = 0; i < 9; i++) {
		double start = omp_get_wtime();
		int count = work();
		times[i] = (omp_get_wtime() - start) * 1e9 / count;
	}
	qsort(times, 9, sizeof *times, ascending);
	printf("%s %.1f\n", name, times[4]);
}

#define REPORT(work) report(#work, work)

int main(void) {
	REPORT(empty_loop);
	REPORT(dynamic_chunk);
	REPORT(team);
	REPORT(barrier);
	REPORT(flat_task);
	REPORT(recursive_task);
	REPORT(dependent_task);
}
