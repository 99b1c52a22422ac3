package tlaplus

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	dc "github.com/ory/dockertest/v3/docker"
)

const (
	imageName = "eclipse-temurin"
	imageTag  = "17.0.15_6-jre-jammy"
	image     = imageName + ":" + imageTag
)

type engine struct{ client *dc.Client }

// docker returns a host that runs TLC in a container. It pulls the image if need be.
func docker(ctx context.Context) (string, host, error) {
	client, err := connect()
	if err == nil {
		ping, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		err = client.PingWithContext(ping)
	}
	if err != nil {
		return "", nil, fmt.Errorf("no Docker engine answers: %w", err)
	}
	_, err = client.InspectImage(image)
	if errors.Is(err, dc.ErrNoSuchImage) {
		err = client.PullImage(dc.PullImageOptions{Repository: imageName, Tag: imageTag, Context: ctx}, dc.AuthConfiguration{})
	}
	if err != nil {
		return "", nil, fmt.Errorf("no Docker image %s: %w", image, err)
	}
	return "Docker (" + image + ")", engine{client}.run, nil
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
		HostConfig: &dc.HostConfig{NetworkMode: "none", LogConfig: dc.LogConfig{Type: "none"}},
		Context:    create,
	})
	if err != nil {
		return fmt.Errorf("create TLC's container: %w", err)
	}
	defer func() {
		remove, cancel := context.WithTimeout(steady, time.Minute)
		defer cancel()
		err = errors.Join(err,
			e.client.RemoveContainer(dc.RemoveContainerOptions{ID: container.ID, Force: true, RemoveVolumes: true, Context: remove}))
	}()
	if err := e.client.UploadToContainer(container.ID, dc.UploadToContainerOptions{
		InputStream: archive, Path: "/", Context: ctx,
	}); err != nil {
		return fmt.Errorf("copy into TLC's container: %w", err)
	}
	return e.follow(ctx, container.ID, out)
}

// follow attaches to the container and then starts it. An engine may rotate a
// container's log under its reader, but it makes the container wait for an attached one.
func (e engine) follow(ctx context.Context, id string, out io.Writer) error {
	// With no input the library would half close the connection, which a proxy
	// in front of the engine may take for its end.
	silence, hangUp := io.Pipe()
	defer hangUp.Close()
	handshake := make(chan struct{})
	heard := &counter{Writer: out}
	stream, err := e.client.AttachToContainerNonBlocking(dc.AttachToContainerOptions{
		Container: id, Stream: true, Stdout: true, Stderr: true, OutputStream: heard, ErrorStream: heard, Success: handshake,
		InputStream: struct {
			io.Reader
			io.Closer
		}{silence, hangUp},
	})
	if err != nil {
		return fmt.Errorf("attach to TLC's container: %w", err)
	}
	defer stream.Close()
	attached := make(chan struct{})
	ended := make(chan error, 1)
	go func() {
		handshake <- <-handshake
		close(attached)
		ended <- stream.Wait()
	}()
	select {
	case <-attached:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := e.client.StartContainerWithContext(id, nil, ctx); err != nil {
		return fmt.Errorf("start TLC's container: %w", err)
	}
	select {
	case err = <-ended:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err == nil && heard.bytes == 0 { // the library does not tell of a refused attachment
		err = errors.New("nothing arrived")
	}
	if err != nil {
		return fmt.Errorf("read from TLC's container: %w", err)
	}
	return nil
}

type counter struct {
	io.Writer
	bytes int
}

func (c *counter) Write(data []byte) (int, error) {
	c.bytes += len(data)
	return c.Writer.Write(data)
}

// pack returns the files as a tar archive, to copy into a container.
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
