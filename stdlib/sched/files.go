package sched

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/internal/textfile"
)

// ReadFiles reads one file for each requester, with one job length a line. Blank lines and spaces are ignored.
// A file is UTF-8, or UTF-16 with a byte-order mark, and at most 64 MiB. An error names the file and the line.
func ReadFiles(paths ...string) ([][]int, error) {
	requesters := make([][]int, len(paths))
	for r, path := range paths {
		text, err := textfile.Read(path)
		if err != nil {
			return nil, err
		}
		requesters[r], err = parseJobs(path, text)
		if err != nil {
			return nil, err
		}
	}
	return requesters, nil
}

func parseJobs(path, text string) ([]int, error) {
	var jobs []int
	number := 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		number++
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		switch length, err := strconv.Atoi(line); {
		case length < 0:
			return nil, fmt.Errorf("%s:%d: the job length %.40s is negative", path, number, line)
		case errors.Is(err, strconv.ErrRange):
			return nil, fmt.Errorf("%s:%d: the job length %.40s is too large", path, number, line)
		case err != nil:
			const hint = "write one whole number a line, in digits"
			return nil, fmt.Errorf("%s:%d: %.40q is not a job length: %s", path, number, line, hint)
		default:
			jobs = append(jobs, length)
		}
	}
	return jobs, nil
}
