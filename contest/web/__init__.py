"""The pages: parse, call one domain function, present."""
