"""Receipts and results by mail, where mail is set up. Nothing depends on any of it arriving."""
