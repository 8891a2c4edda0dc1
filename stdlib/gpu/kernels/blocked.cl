// As tiled, but each work-item computes 4×4 elements, in registers: 8 loads from local memory feed 16 multiplications,
// where tiled needs 32. A group of 16×16 covers 64×64, and an item's elements lie 16 apart.
#define TILE 16
#define W 4

kernel void blocked(int m, int n, int k, global const T *a, global const T *b, global T *c) {
	local T as[W*TILE][TILE], bs[TILE][W*TILE];
	int x = get_local_id(0), y = get_local_id(1);
	int col = (get_global_id(0) - x)*W + x, row = (get_global_id(1) - y)*W + y;
	T sum[W][W] = {{0}};
	for (int start = 0; start < k; start += TILE) {
		for (int i = 0; i < W*TILE; i += TILE) {
			as[y + i][x] = row + i < m && start + x < k ? a[(row + i)*k + start + x] : 0;
			bs[y][x + i] = col + i < n && start + y < k ? b[(start + y)*n + col + i] : 0;
		}
		barrier(CLK_LOCAL_MEM_FENCE);
		#pragma unroll
		for (int p = 0; p < TILE; p++)
			#pragma unroll
			for (int i = 0; i < W; i++)
				#pragma unroll
				for (int j = 0; j < W; j++) sum[i][j] += as[y + i*TILE][p] * bs[p][x + j*TILE];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	for (int i = 0; i < W; i++)
		for (int j = 0; j < W; j++)
			if (row + i*TILE < m && col + j*TILE < n) c[(row + i*TILE)*n + col + j*TILE] = sum[i][j];
}
