#include "textflag.h"
#include "stubs.h"

// A call through a func value has the value in DX. These jumps leave the arguments alone.
#define FORWARD MOVQ 8(DX), DX; BYTE $0xFF; BYTE $0x22 /* JMP *(DX) */
#define STUB(i) MOVQ ·stubTargets+(8*(i))(SB), DX; FORWARD; BYTE $0xCC; BYTE $0xCC; BYTE $0xCC

TEXT forward<>(SB), NOSPLIT|NOFRAME, $0
	FORWARD

TEXT stubs<>(SB), NOSPLIT|NOFRAME, $0
	STUBS

TEXT ·forwardCode(SB), NOSPLIT, $0-8
	LEAQ forward<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·firstStub(SB), NOSPLIT, $0-8
	LEAQ stubs<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·currentG(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET
