"""Which condition, replicate and temperature each quantity column stands for."""
