"""What pages and the API share about a request and its response."""
