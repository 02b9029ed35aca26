"""What all studies share: jobs, their runner and journal, splits, and statistics."""
