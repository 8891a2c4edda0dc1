// C = A·B for a CPU, whose caches do the work of local memory. Each work-item keeps 6×16 elements in vector registers.
kernel void cpu(int m, int n, int k, global const T *a, global const T *b, global T *c) {
	int col = get_global_id(0)*16, top = get_global_id(1)*6;
	global const T *rows[6];
	T8 sum[6][2];
	#pragma unroll
	for (int i = 0; i < 6; i++) {
		rows[i] = a + min(top + i, m - 1)*k;
		sum[i][0] = sum[i][1] = 0;
	}
	// At the right edge this reads on into the next row, or into the guard that follows every array. Those sums are dropped.
	for (int p = 0; p < k; p++) {
		T8 left = vload8(0, b + p*n + col), right = vload8(1, b + p*n + col);
		#pragma unroll
		for (int i = 0; i < 6; i++) {
			sum[i][0] += rows[i][p]*left;
			sum[i][1] += rows[i][p]*right;
		}
	}
	#pragma unroll
	for (int i = 0; i < 6; i++) {
		T row[16];
		vstore8(sum[i][0], 0, row);
		vstore8(sum[i][1], 1, row);
		for (int j = 0; top + i < m && j < min(16, n - col); j++) c[(top + i)*n + col + j] = row[j];
	}
}
