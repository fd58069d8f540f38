"""The earlier name of tools.import_sgrvinod."""

from tools.import_sgrvinod import main

if __name__ == "__main__":
    main()
