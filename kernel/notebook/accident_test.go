//go:build linux

package notebook

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// saveVariable has a copy of the test program save the file that it names.
const saveVariable = "NOTEBOOK_TEST_SAVE"

func saver(t *testing.T) (cmd *exec.Cmd, path string) {
	path = filepath.Join(t.TempDir(), "a.ipynb")
	check(t, os.WriteFile(path, []byte("old"), 0o666))
	cmd = exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), saveVariable+"="+path)
	return cmd, path
}

func TestAFullDiskLosesNothing(t *testing.T) {
	if path := os.Getenv(saveVariable); path != "" {
		check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 16, Max: 1 << 16}))
		fmt.Println(WriteFile(path, make([]byte, 1<<20)))
		return
	}
	cmd, path := saver(t)
	out, err := cmd.Output()
	data, _ := os.ReadFile(path)
	left, _ := os.ReadDir(filepath.Dir(path))
	if err != nil || !strings.Contains(string(out), "cannot write "+path+": file too large") || string(data) != "old" ||
		len(left) != 1 {
		t.Errorf("%v: %s\nleft %.9q among %v", err, out, data, left)
	}
}

func TestAKillLosesNothing(t *testing.T) {
	const size = 1 << 20
	if path := os.Getenv(saveVariable); path != "" {
		for i := 0; ; i++ {
			check(t, WriteFile(path, bytes.Repeat([]byte{byte(i)}, size)))
			fmt.Println(i)
		}
	}
	for i := range 5 {
		cmd, path := saver(t)
		out, err := cmd.StdoutPipe()
		check(t, err, cmd.Start())
		_, err = bufio.NewReader(out).ReadString('\n')
		time.Sleep(time.Duration(i) * 300 * time.Microsecond)
		check(t, cmd.Process.Kill(), err)
		_ = cmd.Wait()
		if data, _ := os.ReadFile(path); len(data) != size || bytes.Count(data, data[:1]) != size {
			t.Fatalf("the file has %d bytes, or parts of two versions", len(data))
		}
	}
}
