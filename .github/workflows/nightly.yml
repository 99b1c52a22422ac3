name: nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nightly:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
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
      - name: Install TLAPS from its makers' release
        env:
          URL: https://github.com/tlaplus/tlapm/releases/download/202210041448/tlaps-1.5.0-x86_64-linux-gnu-inst.bin
          SHA256: ebb7a3f271bdb564f74cb0a2767ef7b9ff7045621a9be7c50d363a03c2e6f08a
        run: |
          cd "$RUNNER_TEMP"
          curl --fail --silent --show-error --location --output installer "$URL"
          echo "$SHA256  installer" | sha256sum --check
          chmod +x installer
          ./installer -d "$RUNNER_TEMP/tlaps"
          echo "TLAPM=$RUNNER_TEMP/tlaps/bin/tlapm" >> "$GITHUB_ENV"
      # It fails unless every link ran, the proof too.
      - run: make nightly BUDGET=90m
      # A failure leaves its input among the test data.
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: nightly
          path: |
            build/nightly
            conformance/testdata/scenarios/seed_*.txt
            **/testdata/fuzz/**
