// C = A·B, with a work-item for each element. A is m×k and B is k×n, both stored row after row.
// Neighbouring work-items differ in id 0. Here it chooses the row, so their loads from A lie k elements apart.
kernel void strided(int m, int n, int k, global const T *a, global const T *b, global T *c) {
	int row = get_global_id(0), col = get_global_id(1);
	if (row >= m || col >= n) return;
	T sum = 0;
	for (int p = 0; p < k; p++) sum += a[row*k + p] * b[p*n + col];
	c[row*n + col] = sum;
}
