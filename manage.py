#!/usr/bin/env python
from contest.management.cli import main

if __name__ == "__main__":
    main()
