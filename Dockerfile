FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# With .git, from which Go takes the version.
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/interlock ./cmd/interlock && mkdir /out/state

# Not an empty image: stdio servers are watched over by /bin/sh.
FROM debian:bookworm-slim
# As process 1, tini reaps what those servers leave behind.
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/interlock /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/state /state
USER 65532:65532
ENV INTERLOCK_STATE=/state
VOLUME /state
EXPOSE 8750
ENTRYPOINT ["tini", "--", "interlock"]
# Docker kills a container 10 s after it asks it to stop. For a longer --drain, raise its --stop-timeout too.
CMD ["serve", "--policy", "/etc/interlock/policy.yaml", "--listen", "0.0.0.0:8750", "--drain", "8s"]
