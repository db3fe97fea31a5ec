"""The Action's entry point. It reads its inputs from `INPUT_*` variables."""

import os
import sys

from truegreen_action.step.main import main

if __name__ == "__main__":
    sys.exit(main(dict(os.environ), sys.stdout.buffer))
