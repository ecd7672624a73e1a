import sys

from pata.cli import main

if __name__ == "__main__":
    sys.exit(main())
