"""`python -m posterity` is the `posterity` command."""

from posterity.cli import main

if __name__ == "__main__":
    main(prog_name="posterity")
