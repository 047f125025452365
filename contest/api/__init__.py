"""The REST API: parse, call one domain function, present."""
