# Runs the merge gate's checks from .github/truegreen.yml. For a Go module, `truegreen init`
# writes build, vet, test and gofmt there.
# Replace YOUR_ORG by the owner of your own copy of Truegreen, tagged v0.
name: Go

on: [pull_request, merge_group]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # a format check scores only the files changed since the base
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version-file: go.mod
      - uses: YOUR_ORG/truegreen@v0
