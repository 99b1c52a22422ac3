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
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: bash .ci/run

  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      TLC_RUNNER: docker
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make verify
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: verification
          path: |
            build/verify
            conformance/testdata/scenarios/seed_*.txt
