"""What `check` and `backtest` show: lines for a terminal, and one page."""
