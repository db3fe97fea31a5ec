# Publishes a tag only once every check under `gates.release` is proven for its commit.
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
      - uses: truegreen/truegreen@v0 # your copy of the Action
        with:
          mode: wait
          stage: release
          app-url: ${{ vars.TRUEGREEN_URL }}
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
