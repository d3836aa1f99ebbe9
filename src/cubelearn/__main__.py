"""`python -m cubelearn` is the `cubelearn` command."""

from cubelearn.cli.main import main

if __name__ == "__main__":
    main()
