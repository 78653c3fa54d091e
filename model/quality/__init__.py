"""What is wrong with an experiment, before any fit."""
