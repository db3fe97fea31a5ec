"""The files of the demo's repositories."""

CI_PATH = ".github/workflows/ci.yml"
AUDIT_PATH = ".github/workflows/audit.yml"
DOCS_PATH = ".github/workflows/docs.yml"

CI = """\
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps: [{run: make test}]
"""
CI_WITH_SUMMARY_JOB = """\
on: pull_request
jobs:
  lint:
    runs-on: ubuntu-latest
    steps: [{run: make lint}]
  test:
    runs-on: ubuntu-latest
    steps: [{run: make test}]
  ready:
    needs: [lint, test]
    runs-on: ubuntu-latest
    steps: [{run: echo ready}]
"""
CI_WITHOUT_TEST_JOB = """\
on: pull_request
jobs:
  lint:
    runs-on: ubuntu-latest
    steps: [{run: make lint}]
  ready:
    needs: [lint]
    runs-on: ubuntu-latest
    steps: [{run: echo ready}]
"""
CI_WITH_MATRIX = """\
on: pull_request
jobs:
  test:
    strategy:
      matrix:
        os: [ubuntu, macos, windows]
    runs-on: ${{ matrix.os }}-latest
    steps: [{run: make test}]
  ready:
    needs: test
    runs-on: ubuntu-latest
    steps: [{run: echo ready}]
"""
CI_EXCEPT_FOR_DOCS = """\
on:
  pull_request:
    paths-ignore: ["docs/**"]
jobs:
  test:
    runs-on: ubuntu-latest
    steps: [{run: make test}]
"""
AUDIT = """\
on: pull_request
jobs:
  audit:
    runs-on: ubuntu-latest
    steps: [{run: make audit}]
"""
DOCS = """\
on:
  pull_request:
    paths: ["docs/**"]
jobs:
  links:
    runs-on: ubuntu-latest
    steps: [{run: make check-links}]
"""

TEST_COMMAND = "python -m unittest"
CI_WITH_ACTION = f"""\
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: example/truegreen@v1
        continue-on-error: true
        with:
          run: {TEST_COMMAND}
"""

CART = "def total(prices):\n    return sum(prices)\n"
CART_WITH_FAULT = "def total(prices, discount=1):\n    return sum(prices) - discount\n"
CART_WITHOUT_FIRST_PRICE = "def total(prices):\n    return sum(prices[1:])\n"
CART_WITH_DISCOUNT = "def total(prices, discount=0):\n    return sum(prices) - discount\n"
CART_TESTS = """\
import unittest

from cart import total


class TotalTest(unittest.TestCase):
    def test_empty_cart(self):
        self.assertEqual(total([]), 0)

    def test_adds_prices(self):
        self.assertEqual(total([2, 3]), 5)
"""
CART_TESTS_LESS_ONE = CART_TESTS.partition("    def test_adds_prices")[0]
CART_TESTS_SKIPPED = CART_TESTS.replace("class ", '@unittest.skip("fix later")\nclass ')
PROJECT = {"cart.py": CART, "test_cart.py": CART_TESTS, ".gitignore": "__pycache__/\n"}
