"""One module for each kind of project that `truegreen init` knows."""
