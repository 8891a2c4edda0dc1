// Package child runs other programs so that they end, with all that they have started, when a cell is interrupted.
package child

import (
	"context"
	"os/exec"
)

// Run runs cmd. When ctx ends, it kills cmd and its descendants.
// Those that cmd leaves behind by itself may go on for as long as this process does.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return run(ctx, cmd)
}
