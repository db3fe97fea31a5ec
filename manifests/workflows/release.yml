# Publishes a tag only once every check under `gates.release` is proven for its commit.
# Replace YOUR_ORG by the owner of your own copy of Truegreen, tagged v0.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - uses: YOUR_ORG/truegreen@v0
        with:
          mode: wait
          stage: release
          app-url: ${{ vars.TRUEGREEN_APP_URL }}
          timeout: 30m

  publish:
    needs: gate
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
