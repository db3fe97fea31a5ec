"""`check` and `backtest`: the gate's verdicts from a person's token, with no App or database."""
