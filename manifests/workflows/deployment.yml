# Switch the App on as a protection rule of the environment `production`, and give the policy:
#
#   checks:
#     unit: {run: pytest tests/unit}
#     smoke: {run: pytest tests/smoke, post-deploy: true}
#   gates:
#     merge: [unit]
#     deployment: [unit, smoke]
# Replace YOUR_ORG by the owner of your own copy of Truegreen, tagged v0.
name: Deployment

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: production # the job starts once the App has approved
    permissions:
      contents: read
      id-token: write # its token names the environment, which binds `smoke` to this deployment
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: ./deploy.sh
      - run: python -m pip install pytest
      - uses: YOUR_ORG/truegreen@v0
        with:
          check: smoke
          app-url: ${{ vars.TRUEGREEN_APP_URL }}
      - uses: YOUR_ORG/truegreen@v0
        with:
          mode: wait
          stage: post-deploy
          app-url: ${{ vars.TRUEGREEN_APP_URL }}
