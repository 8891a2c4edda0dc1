// Each group of GROUP work-items combines one block of x into out[group]. First each item combines 8·EACH elements on its own,
// then the group halves its results until one is left. SUM, MIN or MAX is defined, and FLOAT if T is a floating-point type.
#if defined(SUM)
#define COMBINE(a, b) ((a) + (b))
#elif defined(FLOAT) && defined(MIN) // as in Go, a NaN wins, and -0 is less than 0
#define COMBINE(a, b) (isnan(a) || (a) < (b) || ((a) == (b) && signbit(a)) ? (a) : (b))
#elif defined(FLOAT)
#define COMBINE(a, b) (isnan(a) || (a) > (b) || ((a) == (b) && signbit(b)) ? (a) : (b))
#elif defined(MIN)
#define COMBINE(a, b) min(a, b)
#else
#define COMBINE(a, b) max(a, b)
#endif

kernel void reduce(int n, global const T *x, global T *out) {
	local T partial[GROUP];
	int id = get_local_id(0), first = get_group_id(0)*GROUP*8*EACH + id;
#ifdef SUM
	T neutral = 0;
#else
	T neutral = x[0];
#endif

	// Neighbouring items read neighbouring elements, eight loads at a time.
	T8 eight = neutral;
	#define EIGHT(at) (T8)(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7))
	#define INSIDE(j) x[i + j*GROUP]
	#define AT_THE_END(j) (i + j*GROUP < n ? INSIDE(j) : neutral)
	for (int round = 0, i = first; round < EACH && i < n; round++, i += 8*GROUP) {
		T8 next;
		if (i + 7*GROUP < n) next = EIGHT(INSIDE);
		else next = EIGHT(AT_THE_END);
		eight = COMBINE(eight, next);
	}
	T4 four = COMBINE(eight.lo, eight.hi);
	T left = COMBINE(four.x, four.y), right = COMBINE(four.z, four.w);
	partial[id] = COMBINE(left, right);

	for (int step = GROUP/2; step > 0; step /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (id < step) partial[id] = COMBINE(partial[id], partial[id + step]);
	}
	if (id == 0) out[get_group_id(0)] = partial[0];
}
