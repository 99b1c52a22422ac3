name: push

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: push-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26.x"
          check-latest: true
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      # The real coding agents run in a network namespace, which this image forbids by default.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      TLC_RUNNER: docker
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26.x"
          check-latest: true
      - run: make verify
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: verification
          path: |
            build/verify
            conformance/testdata/scenarios/seed_*.txt
