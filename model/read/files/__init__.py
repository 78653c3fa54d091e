"""Files of any container to sheets of cells, and cells to numbers and labels."""
