"""Ridge, least squares, LDA and PLS."""
