"""The organiser's pages for reading, redacting and quoting rationales."""
