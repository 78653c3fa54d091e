"""What changes over three or more conditions, and what follows their order."""
