"""What can be done. Pages, API, commands and jobs all act through these functions."""
