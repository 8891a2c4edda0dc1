// y = A·x, for A of m×n. LANES neighbouring work-items share a row: each sums a part of it, and they add those sums as a tree.
kernel void matvec(int m, int n, global const T *restrict a, global const T *restrict x, global T *restrict y) {
	local T partial[GROUP];
	int id = get_local_id(0), lane = id%LANES, row = get_global_id(0)/LANES;
	a += min(row, m - 1)*n;

	// Eight independent sums keep eight loads under way at once.
	T8 sums = 0;
	int j = lane;
	#define EIGHT(p) (T8)(p[j], p[j + LANES], p[j + 2*LANES], p[j + 3*LANES], p[j + 4*LANES], p[j + 5*LANES], p[j + 6*LANES], p[j + 7*LANES])
	for (; j + 7*LANES < n; j += 8*LANES) sums += EIGHT(a)*EIGHT(x);
	for (; j < n; j += LANES) sums.s0 += a[j]*x[j];
	T4 four = sums.lo + sums.hi;
	partial[id] = (four.x + four.y) + (four.z + four.w);

	for (int step = LANES/2; step > 0; step /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (lane < step) partial[id] += partial[id + step];
	}
	if (lane == 0 && row < m) y[row] = partial[id];
}
