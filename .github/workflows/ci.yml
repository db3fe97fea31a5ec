name: CI

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.11"
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: stable
          cache: false
      - name: Install the project and the tools that its tests need
        run: |
          make install
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          npm install --global --ignore-scripts vitest@3.2.7 jest@29.7.0
          pg_config --bindir >>"$GITHUB_PATH"
      - uses: ./
        env:
          TRUEGREEN_TESTS_REQUIRE_ALL: "1"
        with:
          check: lint, test, test-slow
          app-url: ${{ vars.TRUEGREEN_APP_URL }}
