package hook

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

// mostHashed is the size past which a file is known by its size and time, so that the hook answers promptly.
const mostHashed = 64 << 20

// version names a file's content. It is empty for a file that does not exist.
func version(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a plain file", path)
	case info.Size() > mostHashed:
		return fmt.Sprintf("%d@%d", info.Size(), info.ModTime().UnixNano()), nil
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%.16x", sum.Sum(nil)), err
}

func versionOf(data []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(data)) }

// versions returns each file with its version. It leaves out those that cannot be read.
func versions(paths []string) (files []agent.File) {
	for _, path := range paths {
		if v, err := version(path); err == nil {
			files = append(files, agent.File{Path: path, Version: v})
		}
	}
	return files
}

// disk is the target of the gate's own reads. The agent runs every other tool itself.
type disk struct{}

func (disk) Route(context.Context, core.ToolID, bool) facts.Route { return facts.Route{Server: "hook"} }

func (d disk) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	path := value.Members(out.Args).String("path")
	if out.Tool != agent.HashFile || path == "" {
		deliver(engine.Lost(core.ReplyStopped, "A hook can make no read but "+string(agent.HashFile)+", with a path."))
	} else if v, err := version(path); err != nil {
		deliver(engine.Response{Answer: engine.Plain{Failed: true, Text: err.Error()}})
	} else {
		deliver(engine.Response{Answer: engine.Plain{Structured: agent.Result([]agent.File{{Path: path, Version: v}})}})
	}
	return d
}

func (disk) Patient() bool { return false }

// Send has answered by the time it returns, so there is nothing to stop.

func (disk) Withhold() {}
func (disk) Signal()   {}
func (disk) Forget()   {}
