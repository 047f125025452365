"""Worked battles, and the course of an elimination."""
