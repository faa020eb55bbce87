//go:build linux

package main

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkLength runs each command as a program on six minutes and on an hour
// of 16 clients, and reports peak memory and seconds. Give it -benchtime 1x.
func BenchmarkLength(b *testing.B) {
	binary, dir := builtBinary(b), b.TempDir()
	for _, line := range []string{
		"simulate -o FILE --force --clients 16 --net average --duration LENGTH", // first, since it makes the files
		"info FILE", "actors FILE", "state FILE --at 5:00", "timeline FILE --actor Character_c1",
		"bandwidth FILE --by actor", "packets FILE", "freq FILE", "rpcs FILE", "doctor FILE", "diff FILE",
		"why FILE --client c1 --actor NetActor --prop RotYaw", "compare FILE FILE", "verify FILE",
		"export FILE -o - --format events", "export FILE -o - --format csv", "export FILE -o - --format parquet",
		"export FILE -o - --format trace", "export FILE -o - --format html",
	} {
		name := strings.Fields(line)[0]
		if _, format, ok := strings.Cut(line, "--format "); ok {
			name += "-" + format
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, length := range []string{"6m", "60m"} {
					cmd := exec.Command(binary, strings.Fields(strings.NewReplacer("FILE", length+".rscope", "LENGTH", length).Replace(line))...)
					cmd.Dir = dir
					if err := cmd.Run(); err != nil {
						b.Fatalf("%s: %v", line, err)
					}
					b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, length+"-MB")
					b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), length+"-cpu-s")
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
