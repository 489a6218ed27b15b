"""What the command may do to its process, and a library may not."""

from contextvars import ContextVar

#: Whether this process is the command's own. Another program's may not be safe to fork.
OWNS_PROCESS = ContextVar("OWNS_PROCESS", default=False)
