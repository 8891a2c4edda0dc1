// A group of 16×16 work-items copies a tile of A and one of B to local memory, where each element is used 16 times.
// Items beyond the edge of C cannot return early: they load for the others, and all must reach each barrier.
#define TILE 16

kernel void tiled(int m, int n, int k, global const T *a, global const T *b, global T *c) {
	local T as[TILE][TILE], bs[TILE][TILE];
	int x = get_local_id(0), y = get_local_id(1);
	int col = get_global_id(0), row = get_global_id(1);
	T sum = 0;
	for (int start = 0; start < k; start += TILE) {
		as[y][x] = row < m && start + x < k ? a[row*k + start + x] : 0;
		bs[y][x] = col < n && start + y < k ? b[(start + y)*n + col] : 0;
		barrier(CLK_LOCAL_MEM_FENCE); // the tiles are full
		for (int p = 0; p < TILE; p++) sum += as[y][p] * bs[p][x];
		barrier(CLK_LOCAL_MEM_FENCE); // nobody reads them any more
	}
	if (row < m && col < n) c[row*n + col] = sum;
}
