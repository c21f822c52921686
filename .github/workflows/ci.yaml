name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    name: lint and unit tests
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    outputs:
      bugs: ${{ steps.list.outputs.bugs }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          components: false
      - run: make lint
      - run: make check-darwin
      - run: make test-unit
      - run: make test-browser CHROMIUM=google-chrome
      - id: list
        run: scripts/github bugs

  components:
    name: build the components once
    needs: checks
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make test-engine
      - run: make components PROVIDER=local
      - run: make components PROVIDER=kind

  e2e:
    name: ${{ matrix.bug }} on ${{ matrix.provider }}
    needs: [checks, components]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        bug: ${{ fromJSON(needs.checks.outputs.bugs) }}
        provider: [local, kind]
    env:
      BUG: ${{ matrix.bug }}
      PROVIDER: ${{ matrix.provider }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make e2e
      - if: ${{ !cancelled() }}
        run: scripts/github summary
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.bug }}-${{ matrix.provider }}
          path: _artifacts

  profile:
    name: the MultiKueue profile on ${{ matrix.provider }}
    needs: components
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        provider: [local, kind]
    env:
      SPOKEPROOF_PROVIDER: ${{ matrix.provider }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make build
      - run: scripts/github profile
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: profile-${{ matrix.provider }}
          path: _artifacts/profile

  tests:
    name: all tests, and the specs without their fixes
    needs: components
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 0 # The latest release is built from the history.
      - uses: ./.github/actions/setup
      - run: make test
      - run: make test-compatibility
      - run: make example
      - run: make e2e-fixes-off PROVIDER=local
      - if: ${{ !cancelled() }}
        run: scripts/github summary
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: tests
          path: _artifacts
