"""Reading a round's rationales, and picking some to quote."""
