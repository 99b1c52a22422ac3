package tlaplus

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ory/dockertest/v3"
	dc "github.com/ory/dockertest/v3/docker"
)

const (
	imageName = "eclipse-temurin"
	imageTag  = "17.0.15_6-jre-jammy"
	image     = imageName + ":" + imageTag
)

type engine struct{ client *dc.Client }

func docker(ctx context.Context) (string, host, error) {
	pool, err := dockertest.NewPool("")
	if err == nil {
		ping, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		err = pool.Client.PingWithContext(ping)
	}
	if err != nil {
		return "", nil, fmt.Errorf("no Docker engine answers: %w", err)
	}
	if _, err = pool.Client.InspectImage(image); errors.Is(err, dc.ErrNoSuchImage) {
		err = pool.Client.PullImage(dc.PullImageOptions{Repository: imageName, Tag: imageTag, Context: ctx}, dc.AuthConfiguration{})
	}
	if err != nil {
		return "", nil, fmt.Errorf("no Docker image %s: %w", image, err)
	}
	return "Docker (" + image + ")", engine{pool.Client}.run, nil
}

// run copies the files in rather than mounting them, so the engine may be remote.
func (e engine) run(ctx context.Context, files map[string][]byte, args []string, out io.Writer) (err error) {
	archive, err := pack(files)
	if err != nil {
		return err
	}
	// A creation that is cut short could leave a container whose id is never learnt.
	steady := context.WithoutCancel(ctx)
	create, cancel := context.WithTimeout(steady, time.Minute)
	defer cancel()
	container, err := e.client.CreateContainer(dc.CreateContainerOptions{
		Config:     &dc.Config{Image: image, Entrypoint: []string{"java"}, Cmd: args, WorkingDir: "/tlc"},
		HostConfig: &dc.HostConfig{NetworkMode: "none"},
		Context:    create,
	})
	if err != nil {
		return fmt.Errorf("create TLC's container: %w", err)
	}
	defer func() {
		remove, cancel := context.WithTimeout(steady, time.Minute)
		defer cancel()
		err = errors.Join(err, e.client.RemoveContainer(dc.RemoveContainerOptions{ID: container.ID, Force: true, RemoveVolumes: true, Context: remove}))
	}()
	if err := e.client.UploadToContainer(container.ID, dc.UploadToContainerOptions{InputStream: archive, Path: "/", Context: ctx}); err != nil {
		return fmt.Errorf("copy into TLC's container: %w", err)
	}
	if err := e.client.StartContainerWithContext(container.ID, nil, ctx); err != nil {
		return fmt.Errorf("start TLC's container: %w", err)
	}
	return e.client.Logs(dc.LogsOptions{
		Container: container.ID, Follow: true, Stdout: true, Stderr: true, OutputStream: out, ErrorStream: out, Context: ctx,
	})
}

func pack(files map[string][]byte) (io.Reader, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, dir := range []string{"tlc/", "tlc/tmp/"} {
		if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755}); err != nil {
			return nil, err
		}
	}
	for name, data := range files {
		if err := w.WriteHeader(&tar.Header{Name: "tlc/" + name, Mode: 0o644, Size: int64(len(data))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(data); err != nil {
			return nil, err
		}
	}
	return &archive, w.Close()
}
