"""What the system's shell makes of a line that a user pastes."""

import ast
import subprocess
import sys
from functools import cache


@cache
def shell_words(line):
    """Give the arguments that a program gets. The shell is cmd.exe on Windows."""
    command = f'"{sys.executable}" -S -c "import sys; print(ascii(sys.argv[1:]))" {line}'
    return ast.literal_eval(subprocess.check_output(command, shell=True, text=True))
