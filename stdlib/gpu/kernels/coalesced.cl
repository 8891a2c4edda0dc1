// As strided, but id 0 chooses the column. Neighbouring work-items now load the same element of A
// and neighbouring elements of B, which the hardware joins into one transaction.
kernel void coalesced(int m, int n, int k, global const T *a, global const T *b, global T *c) {
	int col = get_global_id(0), row = get_global_id(1);
	if (row >= m || col >= n) return;
	T sum = 0;
	for (int p = 0; p < k; p++) sum += a[row*k + p] * b[p*n + col];
	c[row*n + col] = sum;
}
