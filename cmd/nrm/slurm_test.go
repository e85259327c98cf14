package main

import (
	"archive/zip"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var withSlurm = flag.Bool("slurm", false, "run a sweep on a one-node Slurm that the test starts")

// slurmConfig takes the folder, the user, the host's name and two ports. Both daemons listen on the host's own address alone.
const slurmConfig = `ClusterName=nrm
SlurmctldHost=%[3]s(127.0.0.1)
SlurmctldPort=%[4]d
SlurmdPort=%[5]d
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=%[2]s
SlurmdUser=%[2]s
AuthType=auth/munge
AuthInfo=socket=%[1]s/munge.socket,cred_expire=5
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=1
SlurmdParameters=config_overrides
NodeName=node NodeHostname=%[3]s NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=node Default=YES State=UP
`

// cluster is a Slurm with its own folder, key and ports. Its commands never see the machine's configuration.
type cluster struct {
	*testing.T
	dir string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startCluster(t *testing.T) cluster {
	c, host := cluster{t, t.TempDir()}, must(os.Hostname())
	host, _, _ = strings.Cut(host, ".")
	if addresses := must(net.LookupHost(host)); !slices.Contains(addresses, "127.0.0.1") || slices.ContainsFunc(addresses, func(a string) bool { return !net.ParseIP(a).IsLoopback() }) {
		t.Fatalf("Slurm listens on the address of %s, which is %v: have /etc/hosts give it 127.0.0.1 alone", host, addresses)
	}
	first, second := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	c.write("slurm.conf", fmt.Sprintf(slurmConfig, c.dir, must(user.Current()).Username, host, first.Addr().(*net.TCPAddr).Port, second.Addr().(*net.TCPAddr).Port))
	_, _ = first.Close(), second.Close()
	c.write("munge.key", rand.Text()+rand.Text())
	c.run("mkdir", "state", "spool")

	// Munge insists on a socket that all users can reach, unless it is forced. This one is for one user.
	c.daemon("munged", "--foreground", "--force", "--key-file", c.path("munge.key"), "--socket", c.path("munge.socket"), "--pid-file", c.path("munge.pid"), "--seed-file", c.path("munge.seed"))
	c.await("munge", func() bool { return c.has("munge.socket") })
	c.daemon("slurmctld", "-D")
	c.daemon("slurmd", "-D", "-N", "node")
	c.await("an idle node", func() bool {
		state, _ := c.command("sinfo", "-h", "-o", "%t").Output()
		return string(state) == "idle\n"
	})
	t.Cleanup(func() {
		c.run("scancel", "--partition", "all")
		c.awaitQueue("")
	})
	return c
}

func (c cluster) path(name ...string) string { return filepath.Join(c.dir, filepath.Join(name...)) }

func (c cluster) has(name ...string) bool {
	_, err := os.Stat(c.path(name...))
	return err == nil
}

func (c cluster) write(name, text string) {
	if err := os.WriteFile(c.path(name), []byte(text), 0o600); err != nil {
		c.Fatal(err)
	}
}

func (c cluster) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "SLURM_CONF=" + c.path("slurm.conf")}
	return cmd
}

func (c cluster) run(name string, args ...string) string {
	c.Helper()
	cmd, said := c.command(name, args...), &strings.Builder{}
	cmd.Stderr = said
	output, err := cmd.Output()
	if err != nil {
		c.Fatalf("%s: %v\n%s", cmd, err, said)
	}
	return strings.TrimSpace(string(output))
}

func (c cluster) daemon(name string, args ...string) {
	cmd, log := c.command(name, args...), must(os.Create(c.path(name+".log")))
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		c.Fatalf("%v: install Debian's slurm-wlm", err)
	}
	c.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if _, _ = cmd.Wait(), log.Close(); c.Failed() {
			c.Logf("%s:\n%s", name, readPage(c.T, log.Name()))
		}
	})
}

func (c cluster) await(what string, done func() bool) {
	c.Helper()
	for began := time.Now(); !done(); time.Sleep(time.Second / 20) {
		if time.Since(began) > 3*time.Minute {
			c.Fatal("gave up waiting for " + what)
		}
	}
}

// awaitQueue waits until the queue has just these lines, of a task's index and state.
func (c cluster) awaitQueue(lines string) {
	c.Helper()
	c.await(fmt.Sprintf("the queue %q", lines), func() bool { return c.run("squeue", "-h", "-o", "%K %T") == lines })
}

// steps returns the steps at the end of each round that a run has logged.
func (c cluster) steps(sweep, run string) (all []string) {
	metrics, _ := os.ReadFile(c.path(sweep, run, "metrics.csv"))
	for line := range strings.Lines(string(metrics)) {
		steps, _, _ := strings.Cut(line, ",")
		all = append(all, steps)
	}
	return all[min(len(all), 1):]
}

func (c cluster) savedSteps(run string) string {
	checkpoint := must(zip.OpenReader(c.path("cluster", run, "checkpoint.zip")))
	defer func() { _ = checkpoint.Close() }()
	var agent struct{ Steps json.Number }
	if err := json.NewDecoder(must(checkpoint.Open("agent.json"))).Decode(&agent); err != nil {
		c.Fatal(err)
	}
	return agent.Steps.String()
}

// shard returns the names of a shard's runs.
func (c cluster) shard(shard string) (names []string) {
	var listed struct{ Runs []struct{ Name string } }
	if err := json.Unmarshal([]byte(c.run("nrm", "sweep", "grid.toml", "--shard", shard, "--dry-run", "--json")), &listed); err != nil {
		c.Fatal(err)
	}
	for _, run := range listed.Runs {
		names = append(names, run.Name)
	}
	return names
}

// Both tasks of an array are stopped in mid-run. Slurm restarts one by itself, and a second submission finishes the other.
func TestSlurmLosesNothing(t *testing.T) {
	if !*withSlurm {
		t.Skip("starts Slurm's daemons: run `make test-slurm`")
	}
	c := startCluster(t)
	c.write("grid.toml", "task = 'figure13'\nsteps = 300_000\nseeds = 4\n")
	c.write("grid.sbatch", c.run("nrm", "sweep", "grid.toml", "--out", "cluster", "--slurm", "2")+"\n")
	requeued, cancelled := c.shard("1/2"), c.shard("2/2")
	job := c.run("sbatch", "--parsable", "grid.sbatch")
	c.await("training", func() bool {
		return len(c.steps("cluster", requeued[0])) > 10 && len(c.steps("cluster", cancelled[0])) > 10
	})
	c.run("scontrol", "requeuehold", job+"_1")
	c.run("scancel", job+"_2")
	c.awaitQueue("1 PENDING")
	for _, run := range []string{requeued[0], cancelled[0]} {
		logged, saved := c.steps("cluster", run), c.savedSteps(run)
		if t.Logf("%s was stopped after %s steps, and saved %s", run, logged[len(logged)-1], saved); saved != logged[len(logged)-1] || c.has("cluster", run, "result.json") {
			t.Error("it was not saved in mid-run, at the step that it had reached")
		}
	}

	c.run("scontrol", "release", job+"_1")
	c.awaitQueue("")
	if !c.has("cluster", requeued[1], "result.json") || c.has("cluster", cancelled[0], "result.json") {
		t.Error("the requeued task did not finish its own shard, and no more")
	}
	c.run("sbatch", "grid.sbatch")
	c.awaitQueue("")

	c.run("nrm", "sweep", "grid.toml", "--out", "unbroken")
	for _, run := range slices.Concat(requeued, cancelled) {
		if !c.has("cluster", run, "result.json") || c.has("cluster", "failures", run+".txt") || !slices.Equal(c.steps("cluster", run), c.steps("unbroken", run)) ||
			readPage(t, c.path("cluster", run, "checkpoint.zip")) != readPage(t, c.path("unbroken", run, "checkpoint.zip")) {
			t.Errorf("%s differs from a run that was never stopped", run)
		}
	}
}
