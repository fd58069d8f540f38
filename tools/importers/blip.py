"""The earlier name of tools.import_blip."""

from tools.import_blip import main

if __name__ == "__main__":
    main()
