//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// startJupyterLab serves dir on loopback until the test ends, and returns the address of a notebook in it.
func startJupyterLab(t testing.TB, dir, name string, flags ...string) string {
	runtimeDir, token := t.TempDir(), rand.Text()
	cmd := exec.CommandContext(t.Context(), "jupyter", "lab", "--no-browser", "--allow-root", "--expose-app-in-browser",
		"--ip=127.0.0.1", "--port=0", "--IdentityProvider.token="+token, "--ServerApp.root_dir="+dir,
		"--log-level=WARN", "--LabApp.news_url=", "--LabApp.extension_manager=readonly",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = append(os.Environ(), "JUPYTER_RUNTIME_DIR="+runtimeDir, "JUPYTERLAB_WORKSPACES_DIR="+t.TempDir())
	cmd.Stderr = t.Output()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // It then stops its kernels.
	cmd.WaitDelay = 20 * time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(100 * time.Millisecond) {
		var server struct{ URL string }
		data, _ := os.ReadFile(filepath.Join(runtimeDir, "jpserver-"+strconv.Itoa(cmd.Process.Pid)+".json"))
		if json.Unmarshal(data, &server) == nil {
			return server.URL + "lab/tree/" + name + "?token=" + token
		}
	}
	t.Fatal("JupyterLab did not start")
	return ""
}

// panel is the open notebook, in JupyterLab's JavaScript.
const panel = `window.jupyterapp?.shell.currentWidget`

// labIsIdle is true when JupyterLab has started, and so has the notebook's kernel.
const labIsIdle = panel + `?.sessionContext?.session?.kernel?.status === "idle" &&
	!document.querySelector("#jupyterlab-splash")`

// openInLab loads the notebook and scrolls through it.
func openInLab(b *browser, url string) {
	b.t.Helper()
	b.open(url)
	b.waitFor(labIsIdle)
	scrollThroughLab(b)
}

// scrollThroughLab makes JupyterLab draw all cells. It may draw only what has been in view.
func scrollThroughLab(b *browser) {
	b.t.Helper()
	evaluate[bool](b, `(async () => {
		for (let i = 0; i < `+panel+`.content.widgets.length; i++) await `+panel+`.content.scrollToItem(i);
		return true;
	})()`)
}

func labCommand(b *browser, name string) {
	b.t.Helper()
	evaluate[bool](b, `jupyterapp.commands.execute("`+name+`").then(() => true)`)
}

// lookAtFigures scrolls to each cell with a figure, which must then be what the screen shows at its place.
func lookAtFigures(b *browser, name string) {
	b.t.Helper()
	const withFigures = panel + `.content.widgets
		.flatMap((c, i) => c.node.querySelector(".gophernb-figure") ? [i] : [])`
	for _, cell := range evaluate[[]int](b, withFigures) {
		i := strconv.Itoa(cell)
		b.waitFor(`(() => {
			const cells = ` + panel + `.content;
			const figure = cells.widgets[` + i + `].node.querySelector(".gophernb-figure");
			const box = figure.getBoundingClientRect();
			if (figure.contains(document.elementFromPoint(box.x + 100, box.y + box.height / 2))) return true;
			cells.scrollToItem(` + i + `, "end");
		})()`)
		b.screenshot("lab-" + name + "-" + i)
	}
}

func TestFiguresInJupyterLab(t *testing.T) {
	path := runLecture(t) + ".ipynb"
	want := expectedFigures(t, path)
	url := startJupyterLab(t, filepath.Dir(path), filepath.Base(path))
	b := startBrowser(t)

	// Jupyter does not trust a file that came from elsewhere, and runs none of its scripts.
	openInLab(b, url)
	awaitFigures(b, census{Figures: want.Figures})
	lookAtFigures(b, "untrusted")

	labCommand(b, "notebook:clear-all-cell-outputs")
	awaitFigures(b, census{})
	labCommand(b, "notebook:run-all-cells")
	awaitFigures(b, want)
	lookAtFigures(b, "trusted")

	labCommand(b, "docmanager:save")
	b.waitFor(`!` + panel + `.context.model.dirty`)
	openInLab(b, url)
	awaitFigures(b, want)
	lookAtFigures(b, "reloaded")
}
