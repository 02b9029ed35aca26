"""What the cells say about how the rows must be validated: replicates, subjects, time and leaks."""
