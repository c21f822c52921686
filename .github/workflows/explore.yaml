name: explore

on:
  schedule:
    - cron: "41 4 * * 6"
  workflow_dispatch:
    inputs:
      kueue-version:
        description: The release of Kueue to explore; empty for the pinned one
        default: ""

permissions:
  contents: read

jobs:
  explore:
    name: explore, with-fixes=${{ matrix.with-fixes }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        with-fixes: [false, true]
    env:
      WITH_FIXES: ${{ matrix.with-fixes }}
      KUEUE_VERSION: ${{ inputs.kueue-version }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make build
      - run: scripts/github explore
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: explore-with-fixes-${{ matrix.with-fixes }}
          path: _artifacts/explore
