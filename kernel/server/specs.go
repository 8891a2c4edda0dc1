package server

import (
	"bytes"
	"context"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/kernel/spec"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
)

var (
	logos = sync.OnceValue(spec.Logos)
	// chartLibrary is fetched when the first chart is shown.
	chartLibrary = sync.OnceValues(func() ([]byte, error) { return echarts.Script(context.Background()) })
)

// checkKernelName refuses any kernel but ours. No name asks for the default.
func checkKernelName(name string) error {
	if name != "" && name != kernel.Name {
		return refuse(http.StatusNotFound, "there is no kernel %q here, only %q", name, kernel.Name)
	}
	return nil
}

func specModel() object {
	resources := object{}
	for file := range logos() {
		resources[strings.TrimSuffix(file, path.Ext(file))] = "/kernelspecs/" + kernel.Name + "/" + file
	}
	return object{"name": kernel.Name, "resources": resources, "spec": object{
		"argv": []string{kernel.Name, "kernel", "{connection_file}"}, "env": object{}, "metadata": object{},
		"display_name": kernel.DisplayName, "language": kernel.LanguageInfo().Name, "interrupt_mode": "message",
	}}
}

func listSpecs(w http.ResponseWriter, _ *http.Request) error {
	return respond(w, http.StatusOK, object{"default": kernel.Name, "kernelspecs": object{kernel.Name: specModel()}})
}

func getSpec(w http.ResponseWriter, r *http.Request) error {
	if err := checkKernelName(r.PathValue("name")); err != nil {
		return err
	}
	return respond(w, http.StatusOK, specModel())
}

func specResource(w http.ResponseWriter, r *http.Request) (err error) {
	if err := checkKernelName(r.PathValue("name")); err != nil {
		return err
	}
	file := r.PathValue("file")
	data := logos()[file]
	if file == echarts.File {
		data, err = chartLibrary()
		if err != nil {
			return refusal{http.StatusNotFound, err}
		}
	}
	if data == nil {
		return refuse(http.StatusNotFound, "the kernelspec has no file %q", file)
	}
	w.Header().Set("Cache-Control", "private, max-age=3600")
	http.ServeContent(w, r, file, time.Time{}, bytes.NewReader(data))
	return nil
}
