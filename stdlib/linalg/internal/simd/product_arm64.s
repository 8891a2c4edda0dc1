// The NEON kernels are not generated, because avo knows only x86. Macros stand in for the generator's loops.
// Their parameter T is the arrangement of a register: D2 for float64, or S4 for float32.

#include "textflag.h"

// A tile is in V0 to V23, four registers to a row. V24 to V27 hold a row of b, or of the old c.
// ONE_ROW and SIX_ROWS apply a macro to each row: its place in a, a spare register, and its four sums.
#define ONE_ROW(DO, T, size) \
	DO(T, size, R10, V28, V0, V1, V2, V3)

#define SIX_ROWS(DO, T, size) \
	DO(T, size, R10, V28, V0, V1, V2, V3);     \
	DO(T, size, R11, V29, V4, V5, V6, V7);     \
	DO(T, size, R12, V30, V8, V9, V10, V11);   \
	DO(T, size, R13, V28, V12, V13, V14, V15); \
	DO(T, size, R14, V29, V16, V17, V18, V19); \
	DO(T, size, R15, V30, V20, V21, V22, V23)

// CLEAR sets a row's sums to zero.
#define CLEAR(T, size, row, spare, s0, s1, s2, s3) \
	VMOVI $0, s0.B16; \
	VMOVI $0, s1.B16; \
	VMOVI $0, s2.B16; \
	VMOVI $0, s3.B16

// FIND gives a row its place in a, and moves R3 on to the next row.
#define FIND(T, size, row, spare, s0, s1, s2, s3) \
	MOVD R3, row; \
	ADD  R4, R3

// MULTIPLY adds to a row's sums its next element of a, times the row of b.
#define MULTIPLY(T, size, row, spare, s0, s1, s2, s3) \
	VLD1R.P size(row), [spare.T]; \
	VFMLA   V24.T, spare.T, s0.T; \
	VFMLA   V25.T, spare.T, s1.T; \
	VFMLA   V26.T, spare.T, s2.T; \
	VFMLA   V27.T, spare.T, s3.T

// SET stores a row's sums in c, and moves R7 on to the next row.
#define SET(T, size, row, spare, s0, s1, s2, s3) \
	VST1.P [s0.T, s1.T, s2.T, s3.T], (R7)(R8)

// UPDATE adds a row's sums, times the sign in V31, to c, and moves R7 on to the next row.
#define UPDATE(T, size, row, spare, s0, s1, s2, s3) \
	VLD1   (R7), [V24.T, V25.T, V26.T, V27.T]; \
	VFMLA  s0.T, V31.T, V24.T;                 \
	VFMLA  s1.T, V31.T, V25.T;                 \
	VFMLA  s2.T, V31.T, V26.T;                 \
	VFMLA  s3.T, V31.T, V27.T;                 \
	VST1.P [V24.T, V25.T, V26.T, V27.T], (R7)(R8)

// TILE works out a tile and returns. Its last two parameters are labels for its own use.
#define TILE(ROWS, T, size, step, update) \
	ROWS(CLEAR, T, size);                            \
	ROWS(FIND, T, size);                             \
step:                                                \
	VLD1.P (R5)(R6), [V24.T, V25.T, V26.T, V27.T];   \
	ROWS(MULTIPLY, T, size);                         \
	SUB    $1, R2;                                   \
	CBNZ   R2, step;                                 \
	CBNZ   R9, update;                               \
	ROWS(SET, T, size);                              \
	RET;                                             \
update:                                              \
	ROWS(UPDATE, T, size);                           \
	RET

// func productNEON(size, rows, k int, a *byte, lda int, b *byte, ldb int, c *byte, ldc int, sign float64, keep int)
TEXT ·productNEON(SB), NOSPLIT, $0-88
	MOVD  size+0(FP), R0
	MOVD  rows+8(FP), R1
	MOVD  k+16(FP), R2
	MOVD  a+24(FP), R3
	MOVD  lda+32(FP), R4
	MOVD  b+40(FP), R5
	MOVD  ldb+48(FP), R6
	MOVD  c+56(FP), R7
	MOVD  ldc+64(FP), R8
	FMOVD sign+72(FP), F31
	MOVD  keep+80(FP), R9
	CMP   $4, R0
	BEQ   single

	VDUP V31.D[0], V31.D2
	CMP  $1, R1
	BEQ  doubleRow
	TILE(SIX_ROWS, D2, 8, doubleStep, doubleUpdate)

doubleRow:
	TILE(ONE_ROW, D2, 8, doubleRowStep, doubleRowUpdate)

single:
	FCVTDS F31, F31
	VDUP   V31.S[0], V31.S4
	CMP    $1, R1
	BEQ    singleRow
	TILE(SIX_ROWS, S4, 4, singleStep, singleUpdate)

singleRow:
	TILE(ONE_ROW, S4, 4, singleRowStep, singleRowUpdate)

// SPIN does a multiply-add into each of a row's sums.
#define SPIN(T, size, row, spare, s0, s1, s2, s3) \
	VFMLA V24.T, V24.T, s0.T; \
	VFMLA V24.T, V24.T, s1.T; \
	VFMLA V24.T, V24.T, s2.T; \
	VFMLA V24.T, V24.T, s3.T

// func spinNEON(rounds int)
TEXT ·spinNEON(SB), NOSPLIT, $0-8
	MOVD  rounds+0(FP), R0
	VMOVI $0, V24.B16
	SIX_ROWS(CLEAR, D2, 8)

round:
	SIX_ROWS(SPIN, D2, 8)
	SUB  $1, R0
	CBNZ R0, round
	RET
