//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startSlurm starts a cluster of one node on loopback, which shares nothing with one that the machine may have.
// It returns the environment in which Slurm's commands use it.
func startSlurm(t *testing.T, mostTasks int) (env []string) {
	t.Helper()
	host, _ := os.Hostname()
	// Slurm's daemons can be kept to one address only by way of the host's name.
	if ips, err := net.LookupIP(host); err != nil || !ips[0].IsLoopback() {
		t.Skipf("the name %s does not lead to loopback, so the daemons would be open to the network", host)
	}
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	writeFile(t, in("munge.key"), rand.Text()+rand.Text())
	writeFile(t, in("slurm.conf"), fmt.Sprintf(`ClusterName=test
SlurmctldHost=%[1]s(127.0.0.1)
SlurmctldPort=%[4]d
SlurmdPort=%[5]d
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=%[3]s
SlurmdUser=%[3]s
AuthInfo=socket=%[2]s/munge.socket
StateSaveLocation=%[2]s/state
SlurmdSpoolDir=%[2]s/spool
SlurmctldPidFile=%[2]s/slurmctld.pid
SlurmdPidFile=%[2]s/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,max_array_tasks=%[6]d
MessageTimeout=3
SlurmdParameters=config_overrides
MaxArraySize=4
ReturnToService=2
NodeName=%[1]s NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=ALL Default=YES State=UP
`, host, dir, me.Username, unusedPort(t), unusedPort(t), mostTasks))
	env = append(os.Environ(), "SLURM_CONF="+in("slurm.conf"))
	ask := func(name string, args ...string) string {
		cmd := exec.Command(name, args...)
		cmd.Env = env
		out, _ := cmd.Output()
		return strings.TrimSpace(string(out))
	}
	daemon := func(name string, args ...string) {
		cmd := exec.Command(name, args...)
		var log strings.Builder
		cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, &log, &log, time.Second
		if err := cmd.Start(); err != nil {
			t.Fatalf("%v; Debian's slurm-wlm has it", err)
		}
		t.Cleanup(func() {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			if t.Failed() {
				t.Logf("%s:\n%s", name, &log)
			}
		})
	}
	daemon("munged", "--foreground", "--force", "--key-file", in("munge.key"), "--socket", in("munge.socket"),
		"--pid-file", in("munge.pid"), "--seed-file", in("munge.seed"))
	until(t, "munged listens", func() bool { return ask("munge", "--no-input", "--socket", in("munge.socket")) != "" })
	daemon("slurmctld", "-D")
	daemon("slurmd", "-D")
	until(t, "the node is idle", func() bool { return ask("sinfo", "--noheader", "--format=%T") == "idle" })
	t.Cleanup(func() {
		ask("scancel", "--user", me.Username)
		until(t, "the queue is empty", func() bool { return ask("squeue", "--noheader") == "" })
	})
	return env
}

// stallSlurm keeps the controller of [startSlurm] from answering for longer than its clients wait.
func stallSlurm(t *testing.T, env []string) {
	conf := strings.TrimPrefix(env[len(env)-1], "SLURM_CONF=")
	pid, err := strconv.Atoi(strings.TrimSpace(readText(t, filepath.Join(filepath.Dir(conf), "slurmctld.pid"))))
	if err != nil {
		t.Fatal(err)
	}
	_ = syscall.Kill(pid, syscall.SIGSTOP)
	time.Sleep(7 * time.Second)
	_ = syscall.Kill(pid, syscall.SIGCONT)
}

func unusedPort(t *testing.T) int {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
