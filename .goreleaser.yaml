version: 2
project_name: interlock
dist: build/release

before:
  hooks:
    - go run ./cmd/notices build/NOTICES.txt

# Go records the tag and the commit in the program, so nothing is passed in for --version.
builds:
  - main: ./cmd/interlock
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  # With no version in the name, one address always gives the latest release.
  - name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE, README.md, CHANGELOG.md, docs/*, examples/*.yaml, {src: build/NOTICES.txt, strip_parent: true}]
    format_overrides:
      - goos: windows
        formats: [zip]

checksum:
  name_template: checksums.txt

sboms:
  - artifacts: archive
    args: [$artifact, --output, spdx-json=$document]
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

release:
  # A tag such as v1.0.0-rc1 does not become the latest release.
  prerelease: auto

changelog:
  disable: true
