# Starts a runner only for the checks of the merge gate that are affected and not proven yet.
# It needs checks under `gates.merge` in the policy, and the App's address in TRUEGREEN_APP_URL.
# Replace YOUR_ORG by the owner of your own copy of Truegreen, tagged v0.
name: Checks

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      any: ${{ steps.plan.outputs.any }}
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - id: plan
        uses: YOUR_ORG/truegreen@v0
        with:
          mode: plan
          app-url: ${{ vars.TRUEGREEN_APP_URL }}

  check:
    needs: plan
    if: needs.plan.outputs.any == 'true'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # Install what the checks need here.
      - uses: YOUR_ORG/truegreen@v0
        with:
          check: ${{ matrix.check }}
          variant: ${{ matrix.variant }}
          app-url: ${{ vars.TRUEGREEN_APP_URL }}
