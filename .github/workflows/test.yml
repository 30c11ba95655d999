name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    name: lint, types, tests and the real clients
    runs-on: ubuntu-latest
    container:
      image: python:3.11-bookworm
      # The real clients run in user and network namespaces of their own.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: .ci/run

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.10", "3.13"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install, and hold an attack through the registered line
        run: python scripts/install
      - name: Test
        run: python scripts/test -q -m "not client"
        env:
          # These runners lack some programs that a few tests need, so those tests may skip.
          CI: ""
