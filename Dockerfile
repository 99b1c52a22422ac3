FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/interlock ./cmd/interlock && mkdir /out/state

# Not an empty image: stdio servers are watched over by /bin/sh.
FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/interlock /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/state /state
USER 65532:65532
ENV INTERLOCK_STATE=/state
VOLUME /state
EXPOSE 8750
ENTRYPOINT ["interlock"]
CMD ["serve", "--policy", "/etc/interlock/policy.yaml", "--listen", "0.0.0.0:8750"]
