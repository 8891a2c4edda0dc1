#include "textflag.h"

// A frame pointer points to the caller's, which the return address follows. The outermost is nil.
TEXT ·Hash(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ BP, CX
	MOVQ $0x9e3779b97f4a7c15, DX
	XORL AX, AX

frame:
	XORQ  8(CX), AX
	IMULQ DX, AX
	ROLQ  $29, AX
	MOVQ  (CX), CX
	TESTQ CX, CX
	JNZ   frame
	MOVQ  AX, ret+0(FP)
	RET
