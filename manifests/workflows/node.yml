# Sends its receipts straight to the App, whose address is the variable TRUEGREEN_APP_URL.
# Replace YOUR_ORG by the owner of your own copy of Truegreen, tagged v0.
name: Node

on: [pull_request, merge_group]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-node@53b83947a5a98c8d113130e565377fae1a50d02f # v6.3.0
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - uses: YOUR_ORG/truegreen@v0
        with:
          run: npm run build --if-present
          kind: build
          app-url: ${{ vars.TRUEGREEN_APP_URL }}
      - uses: YOUR_ORG/truegreen@v0
        if: ${{ !cancelled() }} # so that a failed build does not hide the tests
        with:
          run: npm test
          app-url: ${{ vars.TRUEGREEN_APP_URL }}
