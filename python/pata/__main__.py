import sys

from pata.cli._main import main

if __name__ == "__main__":
    sys.exit(main())
