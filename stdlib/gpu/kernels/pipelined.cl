// As blocked, with three more steps:
//   - Memory is read four elements at a time. For that, the tile of A is stored transposed.
//   - There are two pairs of tiles. The next is on its way from global memory while this one is multiplied,
//     and one barrier for each tile is enough.
//   - The sizes are chosen for the device and the matrices.
// A group has GX×GY work-items, and each computes WX×WY elements, as squares of 4×4. A tile covers DEPTH of the k products.
#ifndef GX
#define GX 16
#define GY 16
#define WX 8
#define WY 8
#define DEPTH 8
#endif
#define ROWS (GY*WY)
#define COLS (GX*WX)
#define GROUP (GX*GY)
#define A_LOADS (ROWS*DEPTH/4/GROUP)
#define B_LOADS (COLS*DEPTH/4/GROUP)

// load4 returns p[0] to p[3], of which only the first count exist; the others are 0.
inline T4 load4(global const T *p, int count) {
#ifdef ALIGNED // k and n are multiples of 4
	return count > 0 ? *(global const T4 *)p : (T4)0;
#else
	return (T4)(count > 0 ? p[0] : 0, count > 1 ? p[1] : 0, count > 2 ? p[2] : 0, count > 3 ? p[3] : 0);
#endif
}

inline void store4(global T *p, int count, T4 v) {
#ifdef ALIGNED
	if (count > 0) *(global T4 *)p = v;
#else
	if (count > 0) p[0] = v.x;
	if (count > 1) p[1] = v.y;
	if (count > 2) p[2] = v.z;
	if (count > 3) p[3] = v.w;
#endif
}

kernel __attribute__((reqd_work_group_size(GX, GY, 1)))
void pipelined(int m, int n, int k, global const T *restrict a, global const T *restrict b, global T *restrict c) {
	local T4 as[2][DEPTH][ROWS/4 + 1], bs[2][DEPTH][COLS/4]; // the + 1 spreads the transposing stores over the banks
	int x = get_local_id(0), y = get_local_id(1), id = y*GX + x;
	int left = (get_global_id(0) - x)*WX, top = (get_global_id(1) - y)*WY;

	// What this work-item fetches of each tile. Rows past the end of A repeat its last, and their results are dropped.
	int aRow = id/(DEPTH/4), aCol = id%(DEPTH/4)*4, bRow = id/(COLS/4), bCol = id%(COLS/4)*4;
	const int aStep = GROUP/(DEPTH/4), bStep = GROUP/(COLS/4);
	global const T *aFrom[A_LOADS], *bFrom = b + bRow*(long)n + left + bCol;
	#pragma unroll
	for (int i = 0; i < A_LOADS; i++) aFrom[i] = a + min(top + aRow + i*aStep, m - 1)*k + aCol;

	T4 sum[WY][WX/4] = {{0}};
	// Each round fetches the tiles at start, and multiplies those that the round before has fetched.
	for (int start = 0, next = 0; start < k + DEPTH; start += DEPTH, next ^= 1) {
		T4 aNew[A_LOADS], bNew[B_LOADS];
		#pragma unroll
		for (int i = 0; i < A_LOADS; i++) aNew[i] = load4(aFrom[i] + start, k - start - aCol);
		#pragma unroll
		for (int i = 0; i < B_LOADS; i++) bNew[i] = load4(bFrom + i*bStep*(long)n, start + bRow + i*bStep < k ? n - left - bCol : 0);
		bFrom += DEPTH*(long)n;

		if (start > 0) {
			#pragma unroll
			for (int p = 0; p < DEPTH; p++) {
				#pragma unroll
				for (int i = 0; i < WY/4; i++) {
					T4 av = as[next ^ 1][p][y + i*GY];
					#pragma unroll
					for (int j = 0; j < WX/4; j++) {
						T4 bv = bs[next ^ 1][p][x + j*GX];
						sum[4*i + 0][j] += av.x*bv;
						sum[4*i + 1][j] += av.y*bv;
						sum[4*i + 2][j] += av.z*bv;
						sum[4*i + 3][j] += av.w*bv;
					}
				}
			}
		}

		#pragma unroll
		for (int i = 0; i < A_LOADS; i++) {
			((local T *)as[next][aCol + 0])[aRow + i*aStep] = aNew[i].x;
			((local T *)as[next][aCol + 1])[aRow + i*aStep] = aNew[i].y;
			((local T *)as[next][aCol + 2])[aRow + i*aStep] = aNew[i].z;
			((local T *)as[next][aCol + 3])[aRow + i*aStep] = aNew[i].w;
		}
		#pragma unroll
		for (int i = 0; i < B_LOADS; i++) bs[next][bRow + i*bStep][bCol/4] = bNew[i];
		barrier(CLK_LOCAL_MEM_FENCE);
	}

	#pragma unroll
	for (int i = 0; i < WY; i++) {
		#pragma unroll
		for (int j = 0; j < WX/4; j++) {
			int row = top + (y + i/4*GY)*4 + i%4, col = left + (x + j*GX)*4;
			if (row < m) store4(c + row*n + col, n - col, sum[i][j]);
		}
	}
}
