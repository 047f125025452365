"""A round's entry form, receipt and results, in a frame on another site."""
