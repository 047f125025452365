"""The operator's account, API tokens and personal data."""
