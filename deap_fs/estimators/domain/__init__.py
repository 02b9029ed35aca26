"""The region that the training rows fill, and the test for new rows that lie far outside it."""
