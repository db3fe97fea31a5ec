"""What runs beside the code: the `truegreen` command and the Action."""
