"""What every step shares: options, errors, the experiment, curves and the result."""
