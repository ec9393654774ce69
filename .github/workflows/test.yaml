name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    name: Kubernetes ${{ matrix.kubernetes }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ["1.29", "1.34"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test
        env:
          KUBERNETES: ${{ matrix.kubernetes }}

  command-line:
    name: Command line on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 10
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - shell: bash
        run: |
          pip install --only-binary :all: --constraint requirements.txt .
          scalegate check examples/scaler/good.yaml examples/zpdb/good.yaml
          scalegate explain examples/fleetautoscaler/good.yaml
          scalegate status --snapshot examples/snapshot.yaml
          scalegate simulate examples/simulate/steady.yaml --trace examples/simulate/synthetic-day.csv

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag scalegate .
      - run: docker run --rm --read-only --interactive scalegate check - < examples/scaler/good.yaml
