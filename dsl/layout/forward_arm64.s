#include "textflag.h"
#include "stubs.h"

// A call through a func value has the value in R26. These jumps leave the arguments alone.
#define STUB(i) MOVD $·stubTargets+(8*(i))(SB), R26; MOVD (R26), R26; JMP forward<>(SB)

TEXT forward<>(SB), NOSPLIT|NOFRAME, $0
	MOVD 8(R26), R26
	MOVD (R26), R16
	JMP (R16)

TEXT stubs<>(SB), NOSPLIT|NOFRAME, $0
	STUBS

TEXT ·forwardCode(SB), NOSPLIT, $0-8
	MOVD $forward<>(SB), R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·firstStub(SB), NOSPLIT, $0-8
	MOVD $stubs<>(SB), R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·currentG(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET
