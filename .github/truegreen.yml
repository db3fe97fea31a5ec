version: 1
workflows:
  must-run: [ci.yml]
checks:
  lint:
    run: make lint
    kind: lint
    toolchain: [.venv/bin/python --version]
    proves: [The code is formatted and typed, The packages keep to their layers]
  test:
    run: make test
    cost: broad
    timeout: 20m
    env: [TRUEGREEN_TESTS_REQUIRE_ALL]
    toolchain: [.venv/bin/python --version]
  test-slow:
    run: make test-slow
    cost: broad
    timeout: 40m
    env: [TRUEGREEN_TESTS_REQUIRE_ALL]
    toolchain: [.venv/bin/python --version]
gates:
  merge: [lint, test, test-slow]
