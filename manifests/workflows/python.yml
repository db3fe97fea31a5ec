# Needs no policy file and no extra permission: each leg's receipt travels as an artifact.
# Replace YOUR_ORG by the owner of your own copy of Truegreen, tagged v0.
name: Python

on: [pull_request, merge_group]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.12", "3.13"]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: ${{ matrix.python }}
      # What this leaves behind, like __pycache__ later, must be listed in .gitignore.
      - run: python -m pip install --editable . pytest
      - uses: YOUR_ORG/truegreen@v0
        with:
          run: pytest --junitxml=report.xml
          report: report.xml
