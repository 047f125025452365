#!/usr/bin/env python
from contest.cli.main import main

if __name__ == "__main__":
    main()
