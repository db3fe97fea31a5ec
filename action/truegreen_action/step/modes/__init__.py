"""What a step can be asked to do, one module for each value of the input `mode`."""
