"""The toolbox, the loop, the strategies and their operators. Nothing here knows of data."""
