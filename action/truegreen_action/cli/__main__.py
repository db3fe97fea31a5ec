"""Runs the `truegreen` command as `python -m truegreen_action.cli`."""

from truegreen_action.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
